"""scikit-learn's t-SNE and Isomap, as frm.space's peer.

sklearn_maps.py reference   prints tests/lua/maps.json
sklearn_maps.py FILE        maps the vectors in FILE, and prints what maps.lua compares
"""
import json
import sys
import time
import warnings

import numpy as np
from sklearn.datasets import make_blobs, make_swiss_roll
from sklearn.manifold import TSNE, Isomap, trustworthiness

warnings.simplefilter("ignore")


def reference(vectors, neighbours):
    vectors = vectors.round(4)
    isomap = Isomap(n_neighbors=neighbours, eigen_solver="dense").fit(vectors)
    return {
        "vectors": vectors.tolist(),
        "neighbours": neighbours,
        "geodesics": isomap.dist_matrix_[::40].round(9).tolist(),
        "points": isomap.embedding_.round(9).tolist(),
        "isomap_trust": trustworthiness(vectors, isomap.embedding_),
        "tsne_trust": trustworthiness(vectors, TSNE(random_state=0).fit_transform(vectors)),
    }


def race(vectors):
    start = time.perf_counter()
    isomap = Isomap(n_neighbors=10).fit(vectors)
    middle = time.perf_counter()
    points = TSNE(random_state=0).fit_transform(vectors)
    return {
        "isomap": middle - start,
        "tsne": time.perf_counter() - middle,
        "geodesic": isomap.dist_matrix_.mean(),
        "trust": trustworthiness(vectors, points),
    }


if sys.argv[1] == "reference":
    result = {
        "roll": reference(make_swiss_roll(200, noise=0.1, random_state=0)[0], 7),
        "blobs": reference(make_blobs(160, 8, centers=4, random_state=0)[0], 5),
    }
else:
    result = race(np.loadtxt(sys.argv[1]))
print(json.dumps(result, separators=(",", ":")))
