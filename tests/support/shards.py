"""Makes WebDataset shards with Python's tarfile, and reads them with the `webdataset` package."""

import io
import tarfile
from pathlib import Path

import pytest


def write_shard(path, members, form=tarfile.PAX_FORMAT, mode="w"):
    """`members` are pairs of a name and its content, or TarInfos without content."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with tarfile.open(path, mode, format=form) as archive:
        for member in members:
            if isinstance(member, tarfile.TarInfo):
                archive.addfile(member)
                continue
            name, content = member
            content = content if isinstance(content, bytes) else str(content).encode()
            info = tarfile.TarInfo(name)
            info.size = len(content)
            # A fraction takes a pax header, where the format has them.
            info.mtime = 1_700_000_000 + len(content) % 2 / 2
            archive.addfile(info, io.BytesIO(content))
    return Path(path)


def members_of(samples):
    return [
        (f"{sample['key']}.{extension}", content)
        for sample in samples
        for extension, content in sample.items()
        if extension != "key"
    ]


def read_samples(*paths, raw=False):
    """With `raw`, the key stays `__key__`, so that a member may have the extension `key`."""
    iterators = pytest.importorskip("webdataset.tariterators")
    shards = [{"url": str(path), "stream": io.BytesIO(Path(path).read_bytes())} for path in paths]
    return [
        {"key" if name == "__key__" and not raw else name: cell for name, cell in sample.items() if name != "__url__"}
        for sample in iterators.group_by_keys(iterators.tar_file_expander(shards))
    ]
