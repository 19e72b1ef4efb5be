"""Tables as files, and reading them back."""

from bloodmark.settings.genotypes import GenotypeSettings
from bloodmark.settings.tables import TableSettings
from bloodmark.tables.reading import read_dataset


def read(paths, kind, samples, **settings):
    paths = paths if isinstance(paths, list) else [paths]
    return read_dataset(paths, kind, list(samples), TableSettings(**settings), GenotypeSettings())


def saved(folder, text, name="table.txt"):
    (folder / name).write_bytes(text.encode())
    return folder / name


def messages(data):
    return "\n".join(data.notes["messages"])
