"""A table's page, on which a study is set up."""

from starlette.responses import Response

from covey._choices import OUTCOMES
from covey._errors import CoveyError
from covey._options import FitOptions
from covey.app._forms import ROLES, Form
from covey.app._web import Visit, go_to, page, route
from covey.study import Origin, picking_words


def set_up(visit: Visit) -> Response:
    library, query = visit.library, visit.request.query_params
    path, form = library.table(visit.key), Form(FitOptions, library, f"{visit.key}-fit")
    wants_to_run = visit.posted.get("do") == "run"
    if visit.is_post and not wants_to_run:
        form.edit(visit.posted)

    options = form.options()
    search, number = query.get("find", ""), query.get("page", "")
    table = visit.view("table", path, options, search, int(number) if number.isdecimal() else 1)
    for error in table.errors:
        form.refuse(error)
    if wants_to_run and not options.target:
        form.refuse(CoveyError("Choose the column to predict, under --target."))
    is_ready = wants_to_run and not (form.errors or table.questions)
    if is_ready and (entry := visit.site.run(Origin.of("fit", [path], options), form)):
        return go_to(entry.url)
    return page(
        "table.html",
        key=visit.key,
        name=path.name,
        form=form,
        table=table,
        search=search,
        outcomes=OUTCOMES,
        roles=ROLES,
        files={key: own for key, own in library.tables().items() if key != visit.key},
        picking=picking_words(library.count_analyses(visit.key), before_another=True),
    )


def delete(visit: Visit) -> Response:
    path = visit.library.table(visit.key)
    if visit.posted.get("confirm") != "yes":
        effect = "This deletes the app's copy. Your own file stays, and so do its studies."
        return page("delete.html", name=path.name, what="file", effect=effect, back="/")
    visit.library.remove_table(visit.key)
    return go_to("/")


ROUTES = [
    route("/tables/{key}", set_up, "GET POST"),
    route("/tables/{key}/delete", delete, "GET POST"),
]
