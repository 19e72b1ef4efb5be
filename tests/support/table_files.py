"""Tables as files, and reading them back."""

from bloodmark.kinds import kind_named
from bloodmark.settings.genotypes import GenotypeSettings
from bloodmark.settings.tables import TableSettings


def read(paths, kind, samples, **settings):
    paths = paths if isinstance(paths, list) else [paths]
    return kind_named(kind).read(paths, list(samples), TableSettings(**settings), GenotypeSettings())


def saved(folder, text, name="table.txt"):
    (folder / name).write_bytes(text.encode())
    return folder / name


def messages(data):
    return "\n".join(data.notes["messages"])
