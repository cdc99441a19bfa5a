"""Molecules: their features against RDKit's own totals, one row for each, and large libraries."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from joblib import parallel_config
from rdkit import Chem
from rdkit.Chem import AllChem, Crippen, rdMolDescriptors
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import make_pipeline

from sklearn_dsgas import DSGASTransformer, Graphs, SmilesToGraphs, is_molecule
from sklearn_dsgas.graphs.formats.molecules import MoleculeReader
from tests.helpers import QUICK, assert_same_rows, graph_model

METFORMIN = "CN(C)C(=N)NC(=N)N"
FLAT = ["CCO", "c1ccccc1O", "CC(=O)[O-].[Na+]", "C#N", "CC(N)C(=O)O", "OC(=O)C=CC(=O)O", METFORMIN]
ISOMERS = [
    ("C[C@H](N)C(=O)O", "C[C@@H](N)C(=O)O"),
    ("OC(=O)/C=C/C(=O)O", r"OC(=O)/C=C\C(=O)O"),
    ("C[C@H]1CC[C@@H](C)CC1", "C[C@H]1CC[C@H](C)CC1"),
    ("C[C@H](O)[C@@H](C)N", "C[C@@H](O)[C@H](C)N"),
    ("C[S@](=O)c1ccccc1", "C[S@@](=O)c1ccccc1"),
    ("C/C(CC)=N/O", r"C/C(CC)=N\O"),
    ("CCO", "[13CH3]CO"),
    ("CCO", "[2H]C([2H])([2H])CO"),
]
ODD = ["[U+6]", "Cl[Pt](Cl)(N)N", "[H][H]", "[H+].[Cl-]", "*CC", "[He]", "C[Se]C", "[Og]", "[CH3]"]


@pytest.fixture(scope="module")
def model():
    return make_pipeline(SmilesToGraphs(), DSGASTransformer(**QUICK)).fit(FLAT)


def feature(graphs, name):
    return graphs.packed.node_columns.only([name]).column(0)


def test_a_molecule_gets_its_atoms_and_bonds():
    packed = Graphs.from_smiles(["[O-]C=N"]).packed
    assert packed.node_columns.values[:, :3].tolist() == [[8, -1, 0], [6, 0, 1], [7, 0, 1]]
    assert packed.edges.T.tolist() == [[1, 0], [0, 1], [2, 1], [1, 2]]
    assert packed.edge_columns.values[:, 0].tolist() == [1, 1, 2, 2]


@pytest.mark.parametrize("smiles", [*FLAT, "O=C(O)c1cc[nH]c1CS(=O)(=O)N"])
def test_the_atoms_parts_add_up_to_rdkits_totals(smiles):
    graphs, molecule = Graphs.from_smiles([smiles]), Chem.MolFromSmiles(smiles)
    totals = {
        ("logP",): Crippen.MolLogP(molecule),
        ("refractivity",): Crippen.MolMR(molecule),
        ("polar surface",): rdMolDescriptors.CalcTPSA(molecule),
        ("partial charge", "hydrogens' charge"): Chem.GetFormalCharge(molecule),
    }
    for names, total in totals.items():
        assert sum(feature(graphs, name).sum() for name in names) == pytest.approx(total, abs=1e-3)


@pytest.mark.filterwarnings("ignore:.*never seen")
@pytest.mark.parametrize("pair", ISOMERS)
def test_isomers_differ_even_if_fit_saw_none(model, pair):
    first, second = model.transform(pair)
    assert abs(first - second).max() > 0.01


@pytest.mark.filterwarnings("ignore:.*never seen")
@given(st.sampled_from([*FLAT, *(s for pair in ISOMERS for s in pair)]), st.integers(1, 10**6))
def test_every_atom_order_gives_the_same_row(model, smiles, seed):
    molecule = Chem.MolFromSmiles(smiles)
    order = np.random.default_rng(seed).permutation(molecule.GetNumAtoms()).tolist()
    spelt = Chem.MolToRandomSmilesVect(molecule, 2, seed, kekuleSmiles=True, allHsExplicit=True)
    whole = Chem.AddHs(molecule)
    others = [Chem.RenumberAtoms(molecule, order), whole, Chem.MolToSmiles(whole), f" {smiles}\r"]
    assert_same_rows(model.transform([*spelt, *others]), model.transform([smiles])[[0] * 6])


def test_hydrogens_are_never_nodes(model):
    assert Graphs.from_smiles(["[H]/N=C(/C)N", "[2H]O[2H]"]).n_nodes.tolist() == [4, 1]
    for smiles in (METFORMIN, *ISOMERS[0], *ISOMERS[1]):
        AllChem.EmbedMolecule(placed := Chem.AddHs(Chem.MolFromSmiles(smiles)), randomSeed=0)
        block = Chem.MolToMolBlock(placed)
        read = [Chem.MolFromMolBlock(block, removeHs=removes) for removes in (True, False)]
        assert_same_rows(model.transform(read), model.transform([smiles] * 2))


@pytest.mark.filterwarnings("ignore:.*never seen")
def test_metals_salts_and_radicals_stay_finite(model):
    assert np.isfinite(model.transform(ODD)).all()
    assert np.isfinite(graph_model().fit_transform(Graphs.from_smiles(ODD))).all()


def test_molecules_that_fail_only_the_valence_check_are_embedded(data_home):
    smiles = pd.read_csv(data_home / "molecules" / "HIV.csv.gz").smiles
    odd = smiles[[137, 987, 12882, 18293, 30784, 30785, 35728]]
    assert np.isfinite(graph_model().fit_transform(Graphs.from_smiles(odd))).all()


def test_one_error_names_all_bad_rows_and_the_mask_leaves_them_out():
    bad = ["C1CC", "", "CC O", "c1cccc1", np.nan, None, "not smiles"]
    rows = pd.Series(["CC", *bad, *["C"] * 600, "C("], dtype=object)
    with pytest.raises(ValueError, match="is_molecule") as error:
        Graphs.from_smiles(rows)
    wanted = [*enumerate(bad, 1), (608, "C(")]
    for line, (row, value) in zip(str(error.value).splitlines()[:-1], wanted, strict=True):
        assert line.startswith(f"Row {row} is not a")
        assert line.endswith(f": {value!r}.")
    assert len(Graphs.from_smiles(rows[is_molecule(rows)])) == 601


def test_features_can_be_narrowed(model):
    narrow = SmilesToGraphs(atom_features=["logP", "atomic number"], bond_features=[])
    graphs = narrow.transform(FLAT)
    assert [a.name for a in graphs.packed.node_columns.attributes] == ["atomic number", "logP"]
    fitted = graph_model().fit(graphs)
    wider = clone(narrow).set_params(atom_features=["atomic number", "mass", "logP"])
    assert_same_rows(fitted.transform(wider.transform(FLAT)), fitted.transform(graphs))
    with pytest.raises(ValueError, match="lacks the atoms' refractivity"):
        model[-1].transform(graphs)
    with pytest.raises(ValueError, match=r"no \['logp'\].*'logP'"):
        SmilesToGraphs(atom_features="logp").transform(FLAT)


def test_a_factor_is_named_by_the_chemistry_that_varies():
    def follows(ends):
        smiles = [f"{'C' * n}CC{a}C{b}O" for n in range(1, 9) for a in ends for b in ends]
        return str(graph_model().fit(Graphs.from_smiles(smiles)).describe_factors())

    mirrored, heavy = follows(["[C@H](C)", "[C@@H](C)"]), follows(["C", "[13CH2]"])
    assert ("R centre" in mirrored, "isotope" in mirrored) == (True, False)
    assert ("R centre" in heavy, "isotope" in heavy) == (False, True)


def test_chemistry_survives_pyg(model):
    graphs = Graphs.from_smiles(FLAT)
    rows = model[-1].transform(graphs)
    assert_same_rows(model[-1].transform(graphs.to_pyg()), rows)
    assert_same_rows(DSGASTransformer(**QUICK).fit(graphs.to_pyg()).transform(graphs), rows)


def test_a_large_library_streams(model, monkeypatch):
    rows, held, pack = model.transform(FLAT * 3), [], MoleculeReader._pack
    monkeypatch.setattr("sklearn_dsgas.estimators.smiles.MAX_EAGER", 10)
    monkeypatch.setattr("sklearn_dsgas.graphs.formats.molecules.reading.RUN", 8)
    monkeypatch.setattr(MoleculeReader, "_pack", lambda r, m: held.append(len(m)) or pack(r, m))
    with pytest.raises(ValueError, match="Row 21 is not"):
        model.transform([*FLAT * 3, "C("])
    graphs = model[0].transform(FLAT * 3)
    assert_same_rows(model[1].transform(graphs), rows)
    assert (held, "packed" in vars(graphs)) == ([8, 8, 5], False)
    assert_same_rows(model[1].transform(graphs[7:9]), rows[7:9])


def test_workers_read_the_same_and_show_progress(monkeypatch, capsys):
    monkeypatch.setattr("sklearn_dsgas.graphs.formats.molecules.reading.JOB", 2)
    with parallel_config("threading"):
        graphs = Graphs.from_smiles(FLAT, n_jobs=2, verbose=1)
    assert "7/7" in capsys.readouterr().err
    assert graphs.packed.digest() == Graphs.from_smiles(FLAT).packed.digest()


@pytest.mark.parametrize("column", ["smiles", ["smiles"]])
def test_a_smiles_column_inside_a_column_transformer(column):
    frame = pd.DataFrame({"smiles": FLAT, "dose": range(7)}, index=list("tuvwxyz"))
    embed = make_pipeline(SmilesToGraphs(), graph_model())
    both = ColumnTransformer([("molecule", embed, column)], remainder="passthrough")
    out = both.set_output(transform="pandas").fit_transform(frame)
    assert out.index.tolist() == list("tuvwxyz")
    assert [out.columns[0], out.columns[-1]] == ["molecule__factor0_0", "remainder__dose"]
    assert_same_rows(out.iloc[:, :-1], embed.fit_transform(FLAT))
