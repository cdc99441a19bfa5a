"""pandas tables whose nodes have types, and whose edges may name their relation."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from sklearn_dsgas.graphs.cells import to_weights
from sklearn_dsgas.graphs.errors import check_size, located
from sklearn_dsgas.graphs.formats.ids import number_ids
from sklearn_dsgas.graphs.formats.selection import WEIGHTS, Selection, listed, naming_advice
from sklearn_dsgas.graphs.formats.tables import Keys, Table
from sklearn_dsgas.graphs.packed import Packed, Relation
from sklearn_dsgas.graphs.packing import pack
from sklearn_dsgas.graphs.typed import links


class TypeKeys(NamedTuple):
    """The node table's column of types, and the edge table's column of relations."""

    type: str
    relation: str


def read_typed_tables(
    edges: pd.DataFrame,
    nodes: pd.DataFrame | None,
    keys: Keys,
    type_keys: TypeKeys,
    selection: Selection,
) -> tuple[dict[str, Packed], list[Relation]]:
    """Return each type's nodes, and the relations; see `Nodes.from_tables`."""
    on_edges, ends = Table(edges, "edge"), (keys.source, keys.target)
    on_nodes = Table(
        pd.DataFrame(columns=[keys.node, type_keys.type]) if nodes is None else nodes, "node"
    )
    check_size(len(on_nodes.frame), len(edges))
    typing = [f"{end}_{type_keys.type}" for end in ends]
    has_types = nodes is None or any(name in edges for name in typing)
    (own, *wanted), ids = number_ids([on_nodes.ids(keys.node), *map(on_edges.ids, ends)])
    (types, *end_types), names = number_ids(
        [on_nodes.ids(type_keys.type), *map(on_edges.ids, typing * has_types)]
    )
    known, sought = own, np.stack(wanted)
    if has_types:
        known, sought = types << 32 | own, np.stack(end_types) << 32 | sought
    if nodes is None:
        known = np.unique(sought)
        types, own = known >> 32, known & 0xFFFFFFFF
        on_nodes = Table(pd.DataFrame(index=range(len(known))), "node")
    if (repeated := (index := pd.Index(known)).duplicated()).any():
        advice = "" if has_types else f"; where types share ids, the edge table needs {typing}"
        raise on_nodes.error(repeated, keys.node, f"which an earlier row has too{advice}")
    pairs = index.get_indexer(sought.ravel()).reshape(2, -1)
    for found, end in zip(pairs, ends, strict=True):
        if (found < 0).any():
            where = " with that type" * has_types
            raise on_edges.error(found < 0, end, f"which the node table does not list{where}")

    for name in (*listed(selection.nodes), *listed(selection.categorical)):
        on_nodes.column(name)
    packed, local = {}, np.empty(len(known), int)
    for code, rows in _groups(types):
        local[rows] = np.arange(len(rows))
        frame = on_nodes.frame.iloc[rows].drop(columns=[keys.node, type_keys.type], errors="ignore")
        packed[str(names[code])] = _nodes(Table(frame, "node", rows), ids[own[rows]], selection)

    (kinds,), relation_names = np.zeros((1, len(edges)), int), np.array([""])
    if type_keys.relation in edges or type_keys.relation != "relation":
        (kinds,), relation_names = number_ids([on_edges.ids(type_keys.relation)])
    weight, relations = _weight_column(edges, selection), []
    for _, rows in _groups(
        np.ravel_multi_index((kinds, *types[pairs]), (len(relation_names), len(names), len(names)))
    ):
        source, target = (str(names[code]) for code in types[pairs[:, rows[0]]])
        shape = int(packed[source].node_ptr[-1]), int(packed[target].node_ptr[-1])
        matrix = _matrix(
            Table(edges.iloc[rows], "edge", rows), local[pairs[:, rows]], weight, shape
        )
        relations.append(Relation(source, str(relation_names[kinds[rows[0]]]), target, matrix))
    return packed, relations


def _groups(codes: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    return iter(pd.Series(codes).groupby(codes).indices.items())


def _nodes(table: Table, ids: np.ndarray, selection: Selection) -> Packed:
    """Read the nodes of one type. A column in which none of them has a value is not theirs."""
    table.frame = table.frame.dropna(axis=1, how="all")
    theirs = {
        field: None if names is None else [name for name in listed(names) if name in table.frame]
        for field, names in (("nodes", selection.nodes), ("categorical", selection.categorical))
    }
    no_edges = Table(pd.DataFrame(), "edge").source(())
    selection = replace(
        selection, nodes=theirs["nodes"], categorical=theirs["categorical"], weight=None
    )
    _, columns, _, origin = selection.read(table.source(()), no_edges, naming_advice("from_tables"))
    return pack([len(ids)], [0], np.empty((2, 0), int), None, columns, node_ids=ids, origin=origin)


def _weight_column(edges: pd.DataFrame, selection: Selection) -> str | None:
    usual = next((name for name in WEIGHTS if name in edges), None)
    return usual if selection.weight == "auto" else selection.weight


def _matrix(
    table: Table, ends: np.ndarray, weight: str | None, shape: tuple[int, int]
) -> sparse.csr_array:
    """Read one relation, which has no weights if none of its rows has one."""
    with located(table.at_row):
        has_weights = weight is not None and table.column(weight).notna().any()
        cells = table.column(str(weight)).to_numpy() if has_weights else None
        return links(ends, None if cells is None else to_weights(cells, str(weight)), shape)
