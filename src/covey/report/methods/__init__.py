"""The methods, as paragraphs. Each sentence is written only if the records show that it ran."""

from covey.report.methods._model import model_words
from covey.report.methods._references import cited_in
from covey.report.methods._study import methods_of
