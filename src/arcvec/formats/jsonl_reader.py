"""Reading JSON lines: `{"id": ..., "text": ...}`, or with `sentences` as the writer gives them."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from arcvec.errors import InputError, warn
from arcvec.formats.conllu_reader import conllu_pieces
from arcvec.formats.decoding import SKIPPED_LINE, split_lines, unix_newlines
from arcvec.formats.skipping import report
from arcvec.text.document import Document
from arcvec.text.pieces import concatenate

_FIELDS = ("lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")


def jsonl_documents(
    chunks: Iterable[str], template: Document, on_error: str = "stop", fields: tuple[str, str] = ("text", "id")
) -> Iterator[Document]:
    """`fields` name the text and the id. A line without an id is named after the file and the line's number."""
    unnamed = named = 0
    for number, line in enumerate(split_lines(unix_newlines(chunks), template.source or ""), 1):
        if not line.strip() or line == SKIPPED_LINE:
            continue
        try:
            record = _record(line, *fields)
            doc = _document(record, replace(template, id=template.id and f"{template.id}:{number}"), number)
        except (ValueError, TypeError, KeyError, AttributeError, OverflowError) as error:
            cause = (
                str(error)
                if isinstance(error, InputError)
                else f"malformed sentences ({type(error).__name__}: {error})"
            )
            report(InputError.at(template.source, number, cause), on_error, "the document")
        else:
            named, unnamed = named + (record["id"] is not None), unnamed + (record["id"] is None)
            yield doc
    if unnamed and not named and fields[1] != "id":
        warn(f'{template.source}: no line has the id field "{fields[1]}", so documents are named by their lines')


def _record(line: str, text_field: str, id_field: str) -> dict[str, Any]:
    try:
        record = json.loads(line.lstrip("\ufeff"))
        if _SURROGATE_ESCAPE.search(line):
            json.dumps(record, ensure_ascii=False).encode()
    except UnicodeEncodeError:
        raise InputError("a \\u escape gives half of a surrogate pair, which is not a character") from None
    except (ValueError, RecursionError) as error:
        detail = (
            f"{error.msg.removesuffix(' at')} at column {error.colno}"
            if isinstance(error, json.JSONDecodeError)
            else "too large"
        )
        advice = "each document must be on one line; for plain text, use --input-format text"
        raise InputError(f"not valid JSON ({detail}); {advice}") from None
    text, name = (_value(record, field) for field in (text_field, id_field))
    if not isinstance(text, str) and not (text_field == "text" and isinstance(record, dict) and _has_words(record)):
        if isinstance(record, dict) and text_field in record:
            raise InputError(f'"{text_field}" must be a string, not {json.dumps(text)[:40]}')
        keys = f"; it has {', '.join(map(repr, record))[:200]}" if isinstance(record, dict) and record else ""
        raise InputError(f'expected an object with a "{text_field}" string, or name another with --text-field{keys}')
    if not isinstance(name, str | int | float | None):
        raise InputError(f'"{id_field}" must be a string or a number')
    return {"text": text, "id": name, "sentences": record.get("sentences") if text_field == "text" else None}


def _value(record: Any, field: str) -> Any:
    """A name with dots, such as `meta.url`, may lead into inner objects."""
    if not isinstance(record, dict):
        return None
    outer, dot, inner = field.partition(".")
    return record.get(field) if field in record or not dot else _value(record.get(outer), inner)


def _has_words(record: Mapping[str, Any]) -> bool:
    """A `sentences` key can also be the user's own, with some other meaning."""
    sentences = record.get("sentences")
    return isinstance(sentences, list) and any(isinstance(entry, dict) and "words" in entry for entry in sentences[:1])


def _document(record: Mapping[str, Any], template: Document, line: int) -> Document:
    if record.get("id") is not None:
        template = replace(template, id=str(record["id"]))
    if not _has_words(record):
        return replace(template, raw_text=record["text"], pending="text")
    sentences, text = record["sentences"], record.get("text")
    lines = "".join(f"{line}\n" for sentence in sentences for line in _conllu_lines(sentence))
    try:
        doc = concatenate(conllu_pieces([lines], replace(template, source="")))
    except InputError as error:
        raise InputError(f"malformed sentences: {str(error).split(': ', 1)[1]}") from None
    if doc.sentence_count != len(sentences):
        raise InputError("a sentence has no words")
    doc = replace(doc, source=template.source, line=np.full(doc.word_count, line, np.int32))
    words = [word for sentence in sentences for word in sentence["words"]]
    if not any("comments" in sentence for sentence in sentences):
        paragraphs = np.array([bool(sentence.get("starts_paragraph")) for sentence in sentences])
        doc = replace(doc, comments=None, starts_paragraph=paragraphs)
    if all(word.get("confidence") is not None for word in words):
        doc = replace(doc, confidence=np.array([float(word["confidence"]) for word in words], np.float32))
    if isinstance(text, str) and all("start" in word for word in words):
        spans = np.array([(int(word["start"]), int(word["end"])) for word in words], np.int64)
        steps = np.delete(np.diff(spans[:, 0]), doc.bounds[1:-1] - 1)  # The n best parses repeat a sentence.
        if spans.min() < 0 or spans.max() > len(text) or (np.diff(spans) < 0).any() or (steps < 0).any():
            raise InputError("the words' offsets are out of order or outside the text")
        doc = replace(doc, raw_text=text, spans=spans)
    return doc


def _conllu_lines(sentence: Mapping[str, Any]) -> Iterator[str]:
    """The CoNLL-U reader then does the checking."""
    tokens = {token["first"]: token for token in sentence.get("multiword_tokens", [])}
    nodes: dict[int, list[str]] = {}
    for node in sentence.get("empty_nodes", []):
        nodes.setdefault(int(node.partition(".")[0]), []).append(_field(node))
    yield from map(_field, sentence.get("comments", []))
    yield from nodes.get(0, [])
    for number, word in enumerate(sentence["words"], 1):
        if token := tokens.get(number):
            fields = token["form"], token.get("fields") or "\t".join("_" * 7), token.get("misc")
            yield "\t".join([f"{number}-{token['last']}", *map(_field, fields)])
        yield "\t".join(map(_field, [word.get("id", number), word["form"] or "", *map(word.get, _FIELDS)]))
        yield from nodes.get(number, [])
    yield ""


def _field(value: Any) -> str:
    if isinstance(value, dict):
        value = "|".join(f"{key}={entry}" if entry != "" else key for key, entry in value.items()) or None
    if "\n" in str(value) or "\r" in str(value):
        raise InputError(f"{str(value)[:50]!r} holds a line break")
    return "_" if value is None else str(value)
