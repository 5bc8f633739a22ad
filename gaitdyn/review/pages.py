"""The server's pages and their pictures."""

from datetime import date
from functools import lru_cache
from typing import Any

from flask import Blueprint, Response, abort, request, url_for

from gaitdyn.base.names import command_line
from gaitdyn.pictures.strips import as_png_uri, data_uri
from gaitdyn.review import rendering
from gaitdyn.review.desk import Desk
from gaitdyn.review.visits import Visit
from gaitdyn.sources.passage_files import read_passage

_MEMBERS_LISTED = 120
_NAMES_OFFERED = 1000
_WALKS_SHOWN = 12


def pages(desk: Desk) -> Blueprint:
    """Names travel in the query, where any letter is safe."""
    routes = Blueprint("pages", __name__)
    gallery = desk.gallery

    def render(file: str, version: str, **values: Any) -> bytes:
        page = rendering.template(file).render(
            is_live=True,
            version=version,
            url_for=url_for,
            snapshot=lambda visit: url_for("pages.snapshot", id=visit.id),
            silhouettes=lambda visit: url_for("pages.silhouettes", id=visit.id),
            member_picture=member_picture,
            **values,
        )
        return page.encode(errors="backslashreplace")

    def member_picture(name: str, visit: Visit | None = None) -> str:
        return url_for("pages.portrait", name=name, cameras=visit and visit.facts.cameras)

    def asked_name() -> str:
        if (name := request.args.get("name", "")) not in gallery:
            abort(404, "nobody has that name.")
        return name

    @routes.get("/")
    def passages() -> bytes:
        version = desk.version()
        before = request.args.get("before")
        sheet, older, total = desk.page(before)
        return render(
            "passages.html",
            version,
            sheet=sheet,
            older=older,
            total=total,
            is_first_page=before is None,
            today=date.today(),
            names=gallery.names[:_NAMES_OFFERED],
        )

    @routes.get("/members")
    def members() -> bytes:
        version = desk.version()
        sought = request.args.get("q", "")
        found = [each for each in gallery.enrolments() if sought.casefold() in each.name.casefold()]
        return render(
            "members.html",
            version,
            members=found[:_MEMBERS_LISTED],
            count=len(found),
            sought=sought,
            calibration=gallery.calibration,
        )

    @routes.get("/member")
    def member() -> bytes:
        version = desk.version()
        name = asked_name()
        return render(
            "member.html",
            version,
            name=name,
            walks={walk.id: walk for walk in gallery.walks(name)},
            looks=gallery.looks(name),
            walks_shown=_WALKS_SHOWN,
            check=desk.check(),
            command=lambda words, *more: command_line(words, str(gallery.path), *map(str, more)),
            look_picture=lambda look: as_png_uri((255 - 255 * look.image).astype("u1")),
            walk_picture=lambda walk: data_uri(rendering.silhouettes_png(walk), "png"),
        )

    @routes.get("/cameras")
    def cameras() -> bytes:
        version = desk.version()
        health = {each.camera or each.source: each for each in desk.health()}
        return render("cameras.html", version, health=health, placements=desk.placements())

    @routes.get("/pictures/<id>/snapshot")
    def snapshot(id: str) -> Response:
        picture = rendering.snapshot_jpeg(desk.path(id)) or abort(404, "it has no snapshot.")
        return Response(picture, mimetype="image/jpeg")

    @routes.get("/pictures/<id>/silhouettes")
    def silhouettes(id: str) -> Response:
        picture = rendering.silhouettes_png(read_passage(desk.path(id)))
        return Response(picture, mimetype="image/png")

    @lru_cache(_MEMBERS_LISTED)
    def member_png(name: str, cameras: str, revision: object) -> bytes:
        return rendering.member_png(gallery, name, cameras)

    @routes.get("/pictures/member")
    def portrait() -> Response:
        picture = member_png(asked_name(), request.args.get("cameras", ""), gallery.revision)
        return Response(picture, mimetype="image/png")

    return routes
