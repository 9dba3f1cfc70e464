"""Paths and URLs alike. A URL is anything that fsspec can open, which is imported only when one turns up."""

import os
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any, BinaryIO

from arcvec.errors import ArcvecError, FileError, MissingFileError, SettingError
from arcvec.extras import MissingExtraError, require_extra

PathLike = str | os.PathLike[str]

_URL = re.compile(r"([a-z][a-z0-9+]+)://")


@dataclass(frozen=True, order=True)
class Remote:
    """The part of `pathlib.Path` that arcvec needs, for a URL."""

    url: str

    def __fspath__(self) -> str:
        return self.url

    def __str__(self) -> str:
        """Without a password or a signature, since messages and manifests show this."""
        return re.sub(r"(?<=://)[^/@]*@|\?.*", "", self.url)

    def __truediv__(self, name: str) -> "Remote":
        return Remote(f"{self.url.rstrip('/')}/{name}")

    @property
    def name(self) -> str:
        return str(self).rstrip("/").rpartition("/")[2]

    @property
    def parent(self) -> "Remote":
        return Remote(self.url.rstrip("/").rpartition("/")[0])

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix

    def relative_to(self, folder: PathLike) -> PurePosixPath:
        return PurePosixPath(self.url.removeprefix(os.fspath(folder)).lstrip("/"))

    def resolve(self) -> "Remote":
        return Remote(self.url.rstrip("/"))

    def exists(self) -> bool:
        return bool(self._info())

    def is_dir(self) -> bool:
        return self._info().get("type") == "directory"

    def is_file(self) -> bool:
        return self._info().get("type") == "file"

    def stamp(self) -> tuple[int | None, str]:
        info = self._info()
        return info.get("size"), str([info.get(key) for key in ("ETag", "etag", "LastModified", "mtime", "updated")])

    def iterdir(self) -> list["Remote"]:
        with self._system() as (system, path):
            system.invalidate_cache(path)
            names = [name.rstrip("/") for name in system.ls(path, detail=False)]
        return [self / name.rpartition("/")[2] for name in names if name != path.rstrip("/")]

    def open(self, mode: str = "rb") -> BinaryIO:
        with self._system() as (system, path):
            # Streaming suits every web server; reading in blocks needs one that serves ranges.
            file: BinaryIO = system.open(path, mode, **({"block_size": 0} if self.url.startswith("http") else {}))
            return file

    def read_bytes(self) -> bytes:
        with self._system() as (system, path):
            return bytes(system.cat_file(path))

    def mkdir(self, parents: bool = False, exist_ok: bool = False) -> None:
        with self._system() as (system, path):
            if not system.async_impl:  # An object store has no folders, and would make a bucket.
                system.makedirs(path, exist_ok=True)

    def unlink(self, missing_ok: bool = False) -> None:
        if self.exists():
            with self._system() as (system, path):
                system.rm_file(path)

    def replace(self, target: Any) -> None:
        with self._system() as (system, path):
            system.mv(path, system._strip_protocol(os.fspath(target)))

    def upload(self, source: Path) -> None:
        """An object appears whole by itself; elsewhere a file is renamed into place."""
        with self._system() as (system, path):
            landing = path if system.async_impl else f"{path.rpartition('/')[0]}/.{secrets.token_hex(4)}.partial"
            system.put_file(str(source), landing)
            if landing != path:
                system.mv(landing, path)

    def _info(self) -> dict[str, Any]:
        try:
            with self._system() as (system, path):
                return dict(system.info(path))
        except MissingFileError:
            return {}

    @contextmanager
    def _system(self) -> Iterator[tuple[Any, str]]:
        require_extra("remote", f"{self}: a URL")
        from fsspec.core import url_to_fs

        try:
            found = url_to_fs(self.url)
        except ImportError as error:
            raise MissingExtraError.of("remote", f"{self}: this URL", f"another package ({error})") from None
        except ValueError as error:
            raise SettingError(f"{self}: {error}") from None
        with remote_failures(self):
            yield found


Location = Path | Remote


@contextmanager
def remote_failures(place: Remote) -> Iterator[None]:
    """Each storage library has exceptions of its own."""
    try:
        yield
    except ArcvecError:
        raise
    except FileNotFoundError:
        raise MissingFileError.at(place) from None
    except Exception as error:
        cause = f"{type(error).__name__}: {error}".replace(place.url, str(place)).splitlines()[0]
        raise FileError(f"{place}: cannot reach it ({cause[:300]})") from None


def location(path: PathLike) -> Location:
    text = os.fspath(path)
    if not (url := _URL.match(text)):
        return Path(path)
    return Path(text[url.end() :]) if url[1] == "file" else Remote(text)


def local_path(path: PathLike, purpose: str) -> Path:
    if isinstance(found := location(path), Remote):
        raise SettingError(f"{found}: {purpose} must be a path, not a URL")
    return found


def stamp(file: Location) -> tuple[int | None, object]:
    """The size, and what else changes when the file does."""
    return file.stamp() if isinstance(file, Remote) else (file.stat().st_size, file.stat().st_mtime_ns)
