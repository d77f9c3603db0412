"""The server's routes. Those that only read are here; those that decide are in `requests`."""

import json
from collections.abc import Callable
from functools import partial

import polars as pl
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route

from geofill.core.errors import GeofillError, InputError
from geofill.reviewing import thumbnails
from geofill.reviewing.body import Body
from geofill.reviewing.details import details_of
from geofill.reviewing.overview import overview_json, tracks_json
from geofill.reviewing.requests import Requests
from geofill.reviewing.search import find_places
from geofill.reviewing.session import ReviewSession, StalePage
from geofill.reviewing.table import ItemTable
from geofill.reviewing.template import LOCKED_DOWN, MEDIA_TYPES, linked_page, page_files
from geofill.reviewing.tiles import read_tiles
from geofill.reviewing.towns import towns_in
from geofill.reviewing.wording import WRITE_OPTIONS

_MOST_TRACK_POINTS = 300_000
_KEEP = {"Cache-Control": "private, max-age=86400"}


def make_app(session: ReviewSession, token: str) -> Starlette:
    requests = Requests(session)
    posts = (
        requests.verdicts,
        requests.undo,
        requests.clocks,
        requests.track,
        requests.settle,
        requests.news,
        requests.plan,
        requests.write,
        requests.tiles,
    )
    routes = [
        Route("/page/{name:path}", _page_file),
        Route("/overview", partial(_overview, session)),
        Route("/tracks", lambda _: _json(tracks_json(session.library.tracks, _MOST_TRACK_POINTS))),
        Route("/items/{item:int}", partial(_details, session)),
        Route("/items/{item:int}/thumbnail", partial(_picture, session, large=False)),
        Route("/items/{item:int}/preview", partial(_picture, session, large=True)),
        Route("/towns", _towns),
        Route("/places", partial(_places, session)),
        *(Route(f"/{post.__name__}", partial(_post, post), methods=["POST"]) for post in posts),
    ]
    return Starlette(
        routes=[Route("/", partial(_page, token)), Mount(f"/{token}", routes=routes)],
        exception_handlers={GeofillError: _explain, OSError: _explain},
    )


def _explain(_: Request, error: Exception) -> Response:
    status = 409 if isinstance(error, StalePage) else 400 if isinstance(error, InputError) else 500
    return PlainTextResponse(str(error).encode(errors="replace"), status)


def _json(text: str) -> Response:
    return Response(text, media_type="application/json")


def _page(token: str, _: Request) -> Response:
    own = "; ".join(f"{kind}-src 'self'" for kind in ("script", "style", "font", "connect"))
    policy = f"{LOCKED_DOWN}; frame-ancestors 'none'; {own}; img-src 'self' data: {read_tiles().origin}"
    return HTMLResponse(linked_page(f"/{token}/page"), headers={"Content-Security-Policy": policy})


async def _page_file(request: Request) -> Response:
    if not (path := page_files().get(request.path_params["name"])):
        raise HTTPException(404)
    return Response(path.read_bytes(), media_type=MEDIA_TYPES[path.suffix], headers=_KEEP)


def _overview(session: ReviewSession, request: Request) -> Response:
    with session.locked():
        library = session.library
        facts = session.status(request.query_params.get("window", "")) | {
            "title": library.title,
            "remark": library.options,
            "numbering": session.revisions.numbering,
            "tracked": len(library.tracks) > 0,
            "tiles": read_tiles().for_page(),
            "writeOptions": {name: text for name, text in WRITE_OPTIONS.items() if library.takes(name)},
        }
        return _json(overview_json(session.table, library.items["path"].is_not_null(), **facts))


def _item(table: ItemTable, request: Request) -> int:
    if request.path_params["item"] >= len(table.items):
        raise HTTPException(404, "No such item in this library.")
    return int(request.path_params["item"])


def _details(session: ReviewSession, request: Request) -> Response:
    table = session.table
    return _json(details_of(table, pl.Series([_item(table, request)])).write_ndjson())


def _picture(session: ReviewSession, request: Request, *, large: bool) -> Response:
    table = session.table
    if request.query_params.get("numbering", session.revisions.numbering) != session.revisions.numbering:
        raise HTTPException(404, "The library has changed.")
    try:
        file = session.library.picture_file(table.items["path"][_item(table, request)], large=large)
        return Response(
            (thumbnails.preview if large else thumbnails.thumbnail)(file), media_type="image/jpeg", headers=_KEEP
        )
    except (InputError, OSError) as error:
        raise HTTPException(404, "The file has no picture that can be shown.") from error


def _places(session: ReviewSession, request: Request) -> Response:
    return _json(find_places(request.query_params.get("text", ""), session.table.positions).write_json())


def _towns(request: Request) -> Response:
    try:
        box = [float(request.query_params[side]) for side in ("south", "west", "north", "east")]
    except (KeyError, ValueError) as error:
        raise InputError("south, west, north and east must be numbers") from error
    return _json(towns_in(*box).write_json())


async def _post(answer: Callable[[Body], str], request: Request) -> Response:
    try:
        body = json.loads(await request.body())
    except (ValueError, RecursionError) as error:
        raise InputError("the request is not JSON") from error
    return _json(await run_in_threadpool(answer, Body(body)))
