# /// script
# dependencies = ["sentence-transformers", "scikit-learn"]
# ///
"""Sentence embeddings, then HDBSCAN: a JSON list of texts in, each one's cluster (or -1) out.

It sees every text at once and knows no times, so it could not run on a stream.
"""

import json
import sys
import time
from pathlib import Path

from sentence_transformers import SentenceTransformer
from sklearn.cluster import HDBSCAN
from sklearn.decomposition import PCA

texts = json.loads(Path(sys.argv[1]).read_text("utf-8"))
model = SentenceTransformer("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2")
began = time.process_time()
vectors = PCA(50, random_state=0).fit_transform(model.encode(texts, normalize_embeddings=True))
seconds = time.process_time() - began
found = {}
for size in map(int, sys.argv[2:]):
    began = time.process_time()
    clusters = HDBSCAN(min_cluster_size=size, copy=True).fit_predict(vectors).tolist()
    found[size] = {"clusters": clusters, "seconds": seconds + time.process_time() - began}
print(json.dumps(found))
