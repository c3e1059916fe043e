"""Whole files in and out. An upload is the request's body, and is on disk only while it is read."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Query, Request
from pydantic import BaseModel, Field
from starlette.responses import Response

from answerpick import formats
from answerpick.errors import InputError
from answerpick.knowledge.desk import Conflict
from answerpick.knowledge.edits import Report
from answerpick.knowledge.labels import checked_examples
from answerpick.records import Columns
from answerpick.server.routes.entries import Entry
from answerpick.server.routes.learning import Count
from answerpick.server.routes.shapes import Name, TheService
from answerpick.server.service import Service

router = APIRouter(tags=["files"])
_SAMPLE = 5
_BINARY = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
_UPLOAD: dict[str, Any] = {"requestBody": {"required": True, "content": _BINARY}}


async def _content(request: Request) -> bytes:
    return await request.body()


async def _columns(
    question_column: Annotated[list[Name] | None, Query()] = None,
    answer_column: Name | None = None,
    id_column: Name | None = None,
) -> Columns:
    return Columns(tuple(question_column or ()), answer_column, id_column)


Content = Annotated[bytes, Depends(_content)]
Named = Annotated[Columns, Depends(_columns)]
FileName = Annotated[
    str,
    Query(
        pattern=r"^[^\x00-\x1f/\\:.][^\x00-\x1f/\\:]*$",
        max_length=200,
        description="The file's name, whose suffix gives its format.",
        examples=["faq.csv"],
    ),
]


class Imported(BaseModel):
    report: Report
    sample: list[Entry] = Field(description="In a preview, the file's first entries as they were read.")
    change: int = Field(description="The latest change before the import. Give it as `after` to confirm a preview.")


@router.post("/v1/import", openapi_extra=_UPLOAD)
def import_file(
    service: TheService,
    content: Content,
    name: FileName,
    columns: Named,
    preview: Annotated[bool, Query(description="Only report what would happen.")] = False,
    after: Annotated[int | None, Query(description="Refuse with 409 if there has been a later change.")] = None,
    replaces: Annotated[Name | None, Query(description="By default, the one source with the same name.")] = None,
    id_prefix: Name = "",
    sync: Annotated[bool, Query(description="Also remove the file's entries that it no longer has.")] = False,
) -> Imported:
    """Add or update entries from a file, as `answerpick import` does."""
    with _on_disk(service, name, content) as path:
        info = service.kb.info()
        change = max((each.number for each in info.changes), default=0)
        if after is not None and after != change:
            raise Conflict("The knowledge base has changed since the preview. Preview again. Nothing was imported.")
        namesakes = [source for source in info.sources if Path(source).name == name]
        replaced = [replaces] if replaces else namesakes if len(namesakes) == 1 and not id_prefix else []
        [report] = service.kb.import_files(
            [path], columns=columns, id_prefix=id_prefix, replaces=replaced, sync=sync, dry_run=preview
        )
        sample = formats.read_entries(path, columns).entries[:_SAMPLE] if preview else ()
    return Imported(report=replace(report, source=name), sample=[Entry.of(each) for each in sample], change=change)


@router.post("/v1/examples/import", openapi_extra=_UPLOAD)
def import_examples(service: TheService, content: Content, name: FileName, columns: Named) -> Count:
    """Add a file of labelled questions to the approved examples."""
    with _on_disk(service, name, content) as path:
        examples = checked_examples(formats.read_examples(path, columns))
    service.examples.add(examples)
    return Count(examples=service.examples.count())


@router.get("/v1/export", response_class=Response, responses={200: {"content": _BINARY}})
def export(service: TheService, format: Literal["csv", "tsv", "xlsx", "json", "jsonl"] = "jsonl") -> Response:
    """Every entry, and nothing from the log."""
    with tempfile.TemporaryDirectory(dir=service.folder / "uploads") as folder:
        service.kb.export(path := Path(folder, f"entries.{format}"))
        headers = {"content-disposition": f'attachment; filename="{path.name}"'}
        return Response(path.read_bytes(), headers=headers, media_type="application/octet-stream")


@contextmanager
def _on_disk(service: Service, name: str, content: bytes) -> Iterator[Path]:
    """A file's path is its entries' source, so a name always gets the same one."""
    path = service.folder / "uploads" / name
    if len(name.encode()) > 255:
        raise InputError("The file's name is too long. Rename it.")
    with service.uploading:
        try:
            path.write_bytes(content)
            yield path
        except InputError as error:
            raise type(error)(str(error).replace(f"{path.parent}{os.sep}", "")) from None
        finally:
            path.unlink(missing_ok=True)
