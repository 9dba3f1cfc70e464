"""A request's parameters, from its query and from a form or multipart body. Text must be UTF-8."""

from urllib.parse import parse_qsl

from python_multipart.multipart import MultipartParser, parse_options_header

from arcvec.errors import InputError

_MAX_FIELDS = 100


def parameters(query: bytes, content_type: str, body: bytes) -> dict[str, str]:
    kind, options = parse_options_header(content_type)
    try:
        found = _unquoted(query)
        if kind.lower() == b"multipart/form-data":
            return found | _parts(body, options.get(b"boundary", b""))
        if body and kind.lower() not in (b"", b"application/x-www-form-urlencoded"):
            raise InputError("The body must be a form or multipart; /api/parse takes JSON.")
        return found | _unquoted(body)
    except UnicodeError:
        raise InputError("The parameters are not valid UTF-8.") from None
    except InputError:
        raise
    except ValueError as error:
        raise InputError(f"The parameters cannot be read: {error}") from None


def _unquoted(data: bytes) -> dict[str, str]:
    return dict(parse_qsl(data.decode(), keep_blank_values=True, errors="strict", max_num_fields=_MAX_FIELDS))


def _parts(body: bytes, boundary: bytes) -> dict[str, str]:
    parts: list[tuple[bytearray, bytearray]] = []  # Headers and content
    ended: list[bool] = []
    parser = MultipartParser(
        boundary,
        {
            "on_part_begin": lambda: parts.append((bytearray(), bytearray())),
            "on_header_value": lambda data, start, end: parts[-1][0].extend(data[start:end]),
            "on_header_end": lambda: parts[-1][0].extend(b"\n"),
            "on_part_data": lambda data, start, end: parts[-1][1].extend(data[start:end]),
            "on_end": lambda: ended.append(True),
        },
    )
    parser.write(body)
    if not ended or len(parts) > _MAX_FIELDS:
        raise ValueError("the multipart body is cut short, or has too many parts")
    found = {}
    for headers, content in parts:
        for kind, options in map(parse_options_header, bytes(headers).splitlines()):
            if kind.lower() == b"form-data" and b"name" in options:
                found[options[b"name"].decode()] = content.decode("utf-8-sig")
    return found
