"""
Which atoms make a prediction
=============================

``explain`` shares a prediction out among the atoms. The target here is RDKit's estimate of logP,
so greasy atoms should raise it (red), and polar ones lower it (blue).
"""

from itertools import product

from matplotlib import colormaps, colors, pyplot
from rdkit.Chem import Crippen, Draw, MolFromSmiles

from sklearn_dsgas import DSGASRegressor, Graphs

scaffolds = ["c1cc({})ccc1{}", "C1CC({})CCC1{}", "c1cc({})ncc1{}", "CC({})CC{}"]
chains = ["C", "CCCC", "O", "N", "Cl", "F", "C(=O)O", "C(=O)N", "OC", "C#N"]
molecules = [MolFromSmiles(s.format(a, b)) for s, a, b in product(scaffolds, chains, chains)]
y = [Crippen.MolLogP(molecule) for molecule in molecules]
model = DSGASRegressor(timeout=10, random_state=0).fit(Graphs.from_smiles(molecules), y)
print(model.describe())

new = MolFromSmiles("CCCCc1c(Cl)cc(C(N)=O)cc1O")
[shares] = model.explain(Graphs.from_smiles([new]))

scale = pyplot.cm.ScalarMappable(colors.CenteredNorm(0, abs(shares).max()), colormaps["coolwarm"])
highlights = {atom: scale.to_rgba(share) for atom, share in enumerate(shares)}
picture = Draw.MolsToGridImage(
    [new], 1, (600, 400), highlightAtomLists=[[*highlights]], highlightAtomColors=[highlights]
)
figure, ax = pyplot.subplots(figsize=(6, 3.5), layout="constrained")
ax.imshow(picture)
ax.set_title(f"logP {model.baseline_[0] + shares.sum():.2f}; RDKit has {Crippen.MolLogP(new):.2f}")
ax.axis("off")
bar = figure.colorbar(scale, ax=ax, label="Contribution")
