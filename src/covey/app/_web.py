"""What every page shares: its route, its template and the way in which it fails."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from urllib.parse import parse_qsl

from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Route

from covey import __version__
from covey._errors import CoveyError
from covey.app._forms import Form, help_of, in_brief, in_the_form
from covey.app._library import Entry, Library, NotFound
from covey.app._processes import Job, Processes
from covey.study import Origin

_TEMPLATES = Environment(
    loader=PackageLoader("covey.app"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.globals["version"] = __version__
_TEMPLATES.filters.update(
    help_of=help_of,
    in_brief=in_brief,
    in_the_form=in_the_form,
    as_json=lambda options: json.dumps(dict(options), default=str),
    when=lambda seconds: datetime.fromtimestamp(seconds).strftime("%d %b %Y, %H:%M"),
    thousands="{:,}".format,
)


@dataclass(frozen=True)
class Site:
    library: Library
    processes: Processes

    def card(self, entry: Entry) -> dict[str, Any] | None:
        """A finished study's title and figures. They are kept, so that lists need no reading."""
        if not entry.is_done:
            return None
        kept = self.library.recall(f"{entry.key}-card")
        if not kept or kept["changed"] != entry.changed:
            kept = self.processes.view("card", entry.folder) | {"changed": entry.changed}
            self.library.remember(f"{entry.key}-card", kept)
        return kept

    def start(self, entry: Entry) -> Job:
        library, origin = self.library, entry.origin
        assert origin is not None
        if not all(map(library.holds, origin.paths)):
            raise CoveyError("A file that this study needs is no longer here. Add it again.")

        def on_end(job: Job) -> None:
            library.note_job(entry.folder, origin, str(job.error) if job.error else None)

        return self.processes.start(entry.folder, origin, on_end)

    def run(self, origin: Origin, form: Form) -> Entry | None:
        """Start a new study; or, if it is refused before any fitting, tell its `form` why."""
        entry = self.library.add_study(origin)
        job = self.start(entry)
        job.is_under_way.wait()
        if job.error is None or job.progress.stage != "reading":
            return entry
        self.library.remove_study(entry)
        form.refuse(job.error)
        return None


@dataclass(frozen=True)
class Visit:
    """One request. `key` is the table's or the study's in its address."""

    site: Site
    request: Request
    posted: dict[str, str]

    @property
    def key(self) -> str:
        return self.request.path_params["key"]

    @property
    def library(self) -> Library:
        return self.site.library

    @property
    def is_post(self) -> bool:
        return self.request.method == "POST"

    def view(self, name: str, *arguments: Any) -> Any:
        return self.site.processes.view(name, *arguments)


def route(path: str, handler: Callable[[Visit], Response], methods: str = "GET") -> Route:
    """Handlers wait for other processes, so they run in threads."""

    async def endpoint(request: Request) -> Response:
        posted = dict(parse_qsl((await request.body()).decode(errors="replace"), True))
        try:
            return await run_in_threadpool(handler, Visit(request.app.state.site, request, posted))
        except (CoveyError, OSError) as error:
            status = 404 if isinstance(error, NotFound) else 400
            return page("problem.html", status, message=in_the_form(str(error)))

    return Route(path, endpoint, methods=methods.split())


def not_found(request: Request, error: Exception) -> Response:
    return page("problem.html", 404, message=str(NotFound()))


def page(template: str, status: int = 200, /, **context: Any) -> Response:
    text = _TEMPLATES.get_template(template).render(context)
    return HTMLResponse(text.encode(errors="replace"), status)


def go_to(url: str) -> Response:
    return RedirectResponse(url, 303)
