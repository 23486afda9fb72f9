"""The first page, the files that arrive there, and studies side by side."""

from pathlib import Path

from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from covey._errors import CoveyError
from covey._options import FitOptions, Option, ValidateOptions
from covey.app._forms import Form
from covey.app._library import NotFound
from covey.app._web import Site, Visit, go_to, page, route
from covey.study import EXAMPLES, Origin, picking_words


def home(visit: Visit) -> Response:
    site, library = visit.site, visit.library
    tables = library.tables()
    return page(
        "home.html",
        examples=EXAMPLES,
        studies=[(own, site.card(own)) for own in library.studies().values()],
        running=site.processes.running,
        tables=tables,
        n_analyses={key: library.count_analyses(key) for key in tables},
        root=library.root,
    )


async def upload(request: Request) -> Response:
    """The body is the file itself, so that one past the limit is refused as it streams."""
    site: Site = request.app.state.site
    most = await run_in_threadpool(site.processes.view, "most_bytes")
    scratch, size = site.library.scratch_file(), 0
    try:
        _check_size(int(request.headers.get("content-length", 0)), most)
        with scratch.open("wb") as file:
            async for chunk in request.stream():
                _check_size(size := size + file.write(chunk), most)
        name = request.query_params.get("name", "")
        return JSONResponse({"key": await run_in_threadpool(site.library.add_table, scratch, name)})
    except CoveyError as error:
        return JSONResponse({"error": str(error)}, 413, {"Connection": "close"})
    except (OSError, ClientDisconnect) as error:
        return JSONResponse({"error": f"The file could not be saved ({error}). Make room."}, 507)
    finally:
        scratch.unlink(missing_ok=True)


def _check_size(n_bytes: int, most: int) -> None:
    if n_bytes > most:
        raise CoveyError(
            f"The file is larger than {most / 2**30:g} GiB, which is the most that covey reads. "
            "Check that it is the right file, or keep fewer rows or columns."
        )


def example(visit: Visit) -> Response:
    if (chosen := EXAMPLES.get(visit.key)) is None:
        raise NotFound
    scratch = visit.library.scratch_file()
    scratch.write_bytes(visit.view("example", visit.key))
    key = visit.library.add_table(scratch, chosen.file_name)
    Form(FitOptions, visit.library, f"{key}-fit").fill(chosen.options)
    return go_to(f"/tables/{key}")


def compare(visit: Visit) -> Response:
    library = visit.library
    entries = map(library.study, dict.fromkeys(visit.request.query_params.getlist("study")))
    cards = [(entry, card) for entry in entries if (card := visit.site.card(entry))]
    declared = ValidateOptions.declared() | FitOptions.declared()
    origins = [entry.origin for entry, _ in cards]
    chosen = {name for origin in origins if origin for name in origin.options}
    checksums = {origin.checksum for origin in origins if origin}
    return page(
        "compare.html",
        cards=cards,
        metrics=list(dict.fromkeys(name for _, card in cards for name in card["figures"])),
        options={
            option.title: [_shown(option, origin) for origin in origins]
            for name, option in declared.items()
            if name in chosen
        },
        picking=picking_words(max(map(library.count_analyses, checksums), default=0)),
    )


def _shown(option: Option, origin: Origin | None) -> str:
    name = option.name
    default = option.default if origin and origin.command == "fit" else None
    value = origin.options.get(name, default) if origin else None
    if isinstance(value, list | tuple):
        return ", ".join(value) or "–"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "–" if value is None else Path(value).name if name == "labels" else str(value)


ROUTES = [
    route("/", home),
    Route("/tables", upload, methods=["POST"]),
    route("/examples/{key}", example, "POST"),
    route("/compare", compare),
]
