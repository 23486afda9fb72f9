"""A study's pages: its progress, its report, its files, and the uses of its model."""

from pathlib import Path
from typing import Any
from urllib.parse import quote

from starlette.responses import FileResponse, JSONResponse, Response

from covey._errors import CoveyError
from covey._options import FitOptions, PredictOptions, ValidateOptions
from covey.app._forms import Form
from covey.app._library import Entry, NotFound
from covey.app._web import Visit, go_to, page, route
from covey.study import Origin, picking_words

# A report may come from anybody's folder, so it runs no script and has no origin.
_SANDBOX = "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:"


def overview(visit: Visit) -> Response:
    entry = visit.library.study(visit.key)
    job = visit.site.processes.running.get(entry.folder)
    if entry.is_done:
        return _tab(visit, entry, "report")
    return page("running.html", entry=entry, job=job)


def state(visit: Visit) -> Response:
    job = visit.site.processes.running.get(visit.library.study(visit.key).folder)
    return JSONResponse(job and vars(job.progress) | {"words": str(job.progress)})


def cancel(visit: Visit) -> Response:
    entry = visit.library.study(visit.key)
    if job := visit.site.processes.running.get(entry.folder):
        job.cancel()
    return go_to(entry.url)


def resume(visit: Visit) -> Response:
    if not (entry := visit.library.study(visit.key)).is_done:
        visit.site.start(entry)
    return go_to(entry.url)


def again(visit: Visit) -> Response:
    """Open the form with this study's options. A file from elsewhere must be dropped in first."""
    library, entry = visit.library, visit.library.study(visit.key)
    origin = entry.origin or Origin("fit", [None], {}, None)
    key = visit.posted.get("value") or library.table_key(origin.inputs[-1], origin.checksum)
    if key is None:
        return page("find-data.html", entry=entry, name=Path(origin.inputs[-1] or "").name)
    library.table(key)
    values = origin.options | {"labels": library.table_key(origin.options.get("labels"))}
    Form(FitOptions, library, f"{key}-fit").fill(values)
    return go_to(f"/tables/{key}")


def delete(visit: Visit) -> Response:
    entry = visit.library.study(visit.key)
    if visit.posted.get("confirm") != "yes":
        effect = (
            "Its model, report and results are deleted for good. The data stays, and so does any "
            "file that you added to its folder or edited there."
        )
        return page(
            "delete.html", name=entry.folder.name, what="study", effect=effect, back=entry.url
        )
    cancel(visit)
    visit.library.remove_study(entry)
    return go_to("/")


def report(visit: Visit) -> Response:
    if not visit.library.holds(path := _finished(visit).folder / "report.html"):
        raise NotFound
    return FileResponse(
        path, headers={"Content-Security-Policy": f"{_SANDBOX}; frame-ancestors 'self'"}
    )


def downloads(visit: Visit) -> Response:
    entry = _finished(visit)
    return _tab(visit, entry, "downloads", files=visit.view("downloads", entry.folder))


def download(visit: Visit) -> Response:
    entry, name = _finished(visit), visit.request.path_params["name"]
    if (content := visit.view("download", entry.folder, name)) is None:
        raise NotFound
    return _attachment(content, f"{entry.folder.name}-{name}" if name.endswith(".zip") else name)


def reproduce(visit: Visit) -> Response:
    return _tab(visit, _finished(visit), "reproduce")


def patient(visit: Visit) -> Response:
    """What is typed here is shown again, and kept nowhere."""
    entry = _finished(visit)
    shown = visit.view("patient", entry.folder / "model.covey", visit.posted)
    return _tab(visit, entry, "patient", **vars(shown))


def validate(visit: Visit) -> Response:
    entry = _finished(visit)
    form = Form(ValidateOptions, visit.library, f"{entry.key}-validate")
    if asked := _asked_to_run(visit, form):
        origin = Origin.of("validate", [entry.folder / "model.covey", asked[0]], asked[1])
        if validation := visit.site.run(origin, form):
            return go_to(validation.url)
    return _use(visit, entry, "validate", form)


def predict(visit: Visit) -> Response:
    entry, result = _finished(visit), None
    form = Form(PredictOptions, visit.library, f"{entry.key}-predict")
    if asked := _asked_to_run(visit, form):
        try:
            model, out = entry.folder / "model.covey", _predictions(visit, entry)
            result = visit.view("predict_file", model, *asked, out)
        except CoveyError as error:
            form.refuse(error)
    return _use(visit, entry, "predict", form, result)


def predictions(visit: Visit) -> Response:
    if not (path := _predictions(visit, _finished(visit))).exists():
        raise NotFound
    return _attachment(path.read_bytes(), "new-predictions.csv")


def _predictions(visit: Visit, entry: Entry) -> Path:
    return visit.library.note_path(f"{entry.key}-predictions.csv")


def _asked_to_run(visit: Visit, form: Form) -> tuple[Path, Any] | None:
    """Make the posted change. If that was to run, or an answer, give the table and the options."""
    action = visit.posted.get("do")
    if visit.is_post and action != "run":
        form.edit(visit.posted)
    options, path = form.options(), visit.library.tables().get(form.values.get("data", ""))
    if action not in ("run", "answer"):
        return None
    if path is None:
        form.errors["data"] = "Choose the file, or add one."
    return None if path is None or form.errors else (path, options)


def _use(visit: Visit, entry: Entry, use: str, form: Form, result: Any = None) -> Response:
    return _tab(visit, entry, use, form=form, files=visit.library.tables(), result=result)


def _finished(visit: Visit) -> Entry:
    """The visit's study, unless it is unfinished or has a link that leads out of the library."""
    entry = visit.library.study(visit.key)
    links = (path for path in entry.folder.glob("*") if path.is_symlink())
    if not entry.is_done or not all(map(visit.library.holds, links)):
        raise NotFound
    return entry


def _tab(visit: Visit, entry: Entry, tab: str, **context: Any) -> Response:
    origin, n_analyses = entry.origin, 0
    if origin and origin.command == "fit":
        n_analyses = visit.library.count_analyses(origin.checksum)
    template = "use" if tab in ("validate", "predict") else tab
    shared = {"entry": entry, "card": visit.site.card(entry), "tab": tab}
    return page(f"study-{template}.html", picking=picking_words(n_analyses), **shared, **context)


def _attachment(content: bytes, name: str) -> Response:
    headers = {
        "Content-Disposition": f"attachment; filename*=utf-8''{quote(name, safe='')}",
        "Content-Security-Policy": _SANDBOX,
    }
    return Response(content, headers=headers, media_type="application/octet-stream")


ROUTES = [
    route("/studies/{key}", overview),
    route("/studies/{key}/state", state),
    route("/studies/{key}/cancel", cancel, "POST"),
    route("/studies/{key}/resume", resume, "POST"),
    route("/studies/{key}/again", again, "POST"),
    route("/studies/{key}/delete", delete, "GET POST"),
    route("/studies/{key}/report.html", report),
    route("/studies/{key}/downloads", downloads),
    route("/studies/{key}/downloads/{name}", download),
    route("/studies/{key}/reproduce", reproduce),
    route("/studies/{key}/patient", patient, "GET POST"),
    route("/studies/{key}/validate", validate, "GET POST"),
    route("/studies/{key}/predict", predict, "GET POST"),
    route("/studies/{key}/predict/predictions.csv", predictions),
]
