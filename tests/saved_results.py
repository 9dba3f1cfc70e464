"""What a tiny model or set of vectors is asked, to show that it opens whole."""

import arcvec

TEXT = "The old otters didn't lift the kettle of the miller. The heron watched the boat from the river."


def conllu_of(model, text):
    return model(text, confidence=True).to_conllu()


def results_of(path):
    if arcvec.inspect(path)["kind"] == "model":
        return arcvec.load(path)(TEXT).to_conllu().splitlines()
    vectors = arcvec.load_vectors(path)
    results = {"words": " ".join(vectors.words), "otter": vectors["Otter"].round(4).astype(str).tolist()}
    if vectors.metadata["method"] != "rsv":
        results["objects"] = [word for word, _ in vectors.fillers("watched", "obj", 3)]
    return results
