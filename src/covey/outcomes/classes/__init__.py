"""Two or more classes, such as a diagnosis."""

from covey.outcomes.classes._outcome import Classes
