"""The members of .h5ad files, zarr stores and AnnData objects, each as a source of one field."""

import importlib
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from . import _checks, _open, _source
from ._arrays import Array
from ._errors import ArgumentError, DataError, UnsupportedError
from ._source import Source


def _split(path: str) -> tuple[str, str]:
    """The file of "PATH[:MEMBER]", and how the members of its AnnData begin."""
    file, colon, member = path.rpartition(":")
    if not colon or os.path.exists(path):
        return path, ""
    # Else it is a pattern, or a URL.
    if not os.path.exists(file) and not re.search(r"\.(h5\w*|zarr/?|zip)$", file):
        return path, ""
    group = re.sub(r"(^|/)(raw[/.]X|X|(layers|obsm)/[^/]+)$", "", member.strip("/"))
    return file, group and f"{group}/"


class Files:
    """Paths only. The library reads everything, so anndata need not be installed."""

    def __init__(self, paths: Sequence[Any], options: dict[str, Any]) -> None:
        self._paths = [os.fsdecode(path) for path in paths]
        self._places = [_split(path) for path in self._paths]
        self._options = options

    def _members(self, member: str) -> list[str]:
        return [f"{file}:{group}{member}" for file, group in self._places]

    def _main(self, field: str, **options: Any) -> Source:
        source = _open.open({field: self._paths}, **self._options, **options)
        if self._options.get("genes") is not None:  # a mask would not fit a layer's other genes
            self._options["genes"] = source.fields[field].column_names
        return source

    def matrix(self, field: str, layer: str | None) -> Source:
        return self._main(field, layer=layer)

    def numbered_matrix(self, field: str, layer: str | None, numbers: str) -> Source:
        """With the field `numbers`, which holds each row's input."""
        return self._main(field, layer=layer, file_field=numbers)

    def layer(self, field: str, key: str) -> Source:
        return _open.open({field: self._members(f"layers/{key}")}, **self._options)

    def annotation(self, field: str, group: str, key: str) -> tuple[Source, Sequence[Any] | None]:
        source = _open.open({field: self._members(f"{group}/{key}")})
        return source, source.fields[field].class_names

    def keys(self, group: str) -> list[str]:
        listings = []
        for path, start in self._places:
            with _opened(path, f"listing {group}") as root:
                is_collection = root.attrs.get("encoding-type") == "annbatch-preshuffled"
                for part in (
                    [f"{name}/" for name in root] if is_collection and not start else [start]
                ):
                    found = root.get(part + group, {})
                    keys = found.attrs["column-order"] if group == "obs" else sorted(found)
                    listings.append(list(keys))
        return _common(listings)


def _is_store(path: str) -> bool:
    return os.path.isdir(path) or bool(re.search(r"\.(zarr/?|zip)$", path))


@contextmanager
def _opened(path: str, purpose: str) -> Iterator[Any]:
    """The root group, of h5py or zarr."""
    name = "zarr" if _is_store(path) else "h5py"
    try:
        package = importlib.import_module(name)
    except ImportError:
        raise UnsupportedError(
            f"{purpose} needs {name}; install it, or ask for each key by its name"
        ) from None
    if name == "h5py":
        with package.File(path, "r") as file:
            yield file
    elif os.path.isfile(path):
        with package.storage.ZipStore(path, mode="r") as store:
            yield package.open_group(store, mode="r")
    else:
        yield package.open_group(path, mode="r")


def _read_anndata(path: str) -> Any:
    """A store is read whole, since anndata can back only a file."""
    import anndata

    if not _is_store(path):
        return anndata.read_h5ad(path, backed="r")
    with _opened(path, "reading a store beside AnnData objects") as root:
        return anndata.read_zarr(root)


def _common(listings: Sequence[Sequence[Any]]) -> list[Any]:
    others = [set(listing) for listing in listings[1:]]
    return [key for key in listings[0] if all(key in other for other in others)]


class Objects:
    """At least one AnnData object. Only X of a backed one is in its file."""

    def __init__(self, inputs: Sequence[Any], options: dict[str, Any]) -> None:
        import anndata

        self._options = dict(options)
        for path in map(os.fsdecode, filter(_source.is_path, inputs)):
            if _split(path)[0] != path:
                raise ArgumentError(
                    f"{path} chooses a member, which needs every input to be a path; beside "
                    "AnnData objects, pass one too, such as adata.raw.to_adata()"
                )
        self._adatas = [
            _read_anndata(os.fsdecode(each)) if _source.is_path(each) else each for each in inputs
        ]
        for each in self._adatas:
            if not isinstance(each, anndata.AnnData):
                raise ArgumentError(f"AnnLoader takes paths and AnnData objects, not {type(each)}")
        self._gene_column = self._options.pop("gene_column", None)
        names = [list(self._gene_names(each)) for each in self._adatas]
        join = self._options.pop("join_vars", "exact")
        _checks.choice("join_vars", join, "exact", "inner", "outer")
        self._is_outer = join == "outer"
        genes = self._options.pop("genes", None)

        def joined() -> list[str]:
            if all(listed == names[0] for listed in names):
                return names[0]
            if join == "exact":
                raise DataError(
                    'the inputs have different genes; pass join_vars="inner" or "outer"'
                )
            return sorted(set().union(*names)) if self._is_outer else _common(names)

        self.genes = joined() if genes is None else list(_checks.gene_names(genes, joined))
        if not self.genes:
            raise DataError("the inputs have no gene in common")

    def matrix(self, field: str, layer: str | None) -> Source:
        adatas = [each for each in self._adatas if each.n_obs]
        parts = [self._matrix(each, field, layer) for each in adatas]
        forms = {(part.fields[field].kind, part.fields[field].dtype_name) for part in parts}
        if len(forms) > 1:
            kinds, dtypes = zip(*forms, strict=True)
            sparse, dtype = "csr" in kinds, np.result_type(*dtypes)
            parts = [self._matrix(each, field, layer, sparse, dtype) for each in adatas]
        return _source.concat(*parts)

    layer = matrix

    def numbered_matrix(self, field: str, layer: str | None, numbers: str) -> Source:
        lengths = [each.n_obs for each in self._adatas]
        inputs = np.repeat(np.arange(len(lengths), dtype=np.int64), lengths)
        return _source.join(self.matrix(field, layer), _open.open({numbers: inputs}))

    def _gene_names(self, adata: Any) -> Any:
        if self._gene_column is None:
            return adata.var_names
        if self._gene_column not in adata.var:
            raise DataError(f"var has no column {self._gene_column!r}, only {list(adata.var)}")
        column = adata.var[self._gene_column].astype("string")
        return column.to_frame("name").fillna("").set_index("name").index

    def _columns(self, adata: Any) -> Array | None:
        """Where the object has the chosen genes (or -1), or None if it has just those, in order."""
        names = self._gene_names(adata)
        if list(names) == self.genes:
            return None
        places = np.flatnonzero(names.isin(self.genes))
        if not names[places].is_unique:
            raise DataError("an input's genes share names; call var_names_make_unique() on it")
        if self._gene_column is not None and "" in self.genes:
            raise DataError(f"some genes have no name in the var column {self._gene_column!r}")
        columns: Array = np.append(places, -1)[names[places].get_indexer(self.genes)]
        if (columns < 0).any() and not (self._is_outer and len(places)):
            raise DataError(f"an input lacks the gene {self.genes[np.argmin(columns)]!r}")
        return columns

    def _backed_matrix(self, adata: Any, field: str) -> Source:
        whole = adata._adata_ref if adata.is_view else adata
        source = _open.open({field: whole.filename}, **self._options)
        if (len(source), *source.fields[field].shape) != whole.shape:
            raise DataError(f"{whole.filename} has changed since it was opened; read it again")
        every = np.arange(whole.n_vars)
        columns = every[adata._vidx] if adata.is_view else every
        if (chosen := self._columns(adata)) is not None:
            if (chosen < 0).any():
                raise UnsupportedError(
                    f"an outer join cannot add genes to the backed {whole.filename}; pass only "
                    "paths, or use to_memory()"
                )
            columns = columns[chosen]
        if not np.array_equal(columns, every):
            # The library goes by the file's names, and the object's may have been changed.
            stored = source.fields[field].column_names
            if not stored or len(set(stored)) < len(stored):
                raise DataError(
                    f"choosing genes of {whole.filename} needs a name for each; call "
                    "var_names_make_unique() and write the file again, or use to_memory()"
                )
            genes = [stored[column] for column in columns]
            source = _open.open({field: whole.filename}, **self._options, genes=genes)
        return source.subset(np.arange(whole.n_obs)[adata._oidx]) if adata.is_view else source

    def _matrix(
        self, adata: Any, field: str, layer: str | None, sparse: bool = False, dtype: Any = None
    ) -> Source:
        if adata.isbacked and layer is None:
            return self._backed_matrix(adata, field)
        matrix = adata.X if layer is None else adata.layers[layer]
        if matrix is None:
            raise DataError("an AnnData object has no X; pass layer= to read a layer in its place")
        if (columns := self._columns(adata)) is not None:
            matrix = (_with_zero_column(matrix) if (columns < 0).any() else matrix)[:, columns]
        if dtype is not None:
            matrix = matrix.astype(dtype, copy=False)
        if sparse:
            from scipy.sparse import csr_matrix

            matrix = csr_matrix(matrix)
        return _open.open({field: matrix})

    def annotation(self, field: str, group: str, key: str) -> tuple[Source, Sequence[Any] | None]:
        values = [getattr(each, group)[key] for each in self._adatas]
        if group == "obs":
            column, categories = _column(values)
            return _open.open({field: column}), categories
        values = [each if hasattr(each, "tocsr") else np.asarray(each) for each in values]
        return _source.concat(*(_open.open({field: each}) for each in values)), None

    def keys(self, group: str) -> list[str]:
        listings = [list(getattr(each, group).keys()) for each in self._adatas]
        return [key for key in _common(listings) if key is not None]


def _with_zero_column(matrix: Any) -> Any:
    if not hasattr(matrix, "tocsr"):
        return np.pad(matrix, ((0, 0), (0, 1)))
    matrix = matrix.tocsr(copy=True)
    matrix.resize(matrix.shape[0], matrix.shape[1] + 1)
    return matrix


def _column(parts: Sequence[Any]) -> tuple[Any, Sequence[Any] | None]:
    """Categories and text become int64 codes that all the inputs share, and -1 where missing."""
    import pandas

    if all(pandas.api.types.is_numeric_dtype(part) for part in parts):
        arrays = [
            part.to_numpy(np.float64, na_value=np.nan)
            if not isinstance(part.dtype, np.dtype) and part.hasnans
            else part.to_numpy(getattr(part.dtype, "numpy_dtype", None))
            for part in parts
        ]
        return np.concatenate(arrays), None
    numbers: dict[Any, int] = {}
    codes = []
    for part in map(pandas.Categorical, parts):
        table = [numbers.setdefault(name, len(numbers)) for name in part.categories]
        codes.append(np.array([*table, -1], np.int64)[part.codes])
    return np.concatenate(codes), tuple(numbers)
