"""The Python programs of examples/."""

import json
import re
import threading
from http.client import HTTPConnection

import numpy as np
import pytest
from forest_models import make_table, train_lightgbm
from PIL import Image

import trigon
from examples import quantize_colors, road_routes, semantic_search, serve_forest

TEXTS = """\
billing\tWe refund your money within a week.
billing\tInvoices are sent by post.
travel\tHow do I get a refund of my money for a late train?
travel\tThe ferry leaves at dawn.
"""


@pytest.mark.parametrize(
    ("question", "flags"), [("a refund of my money", ["--words"]), ("I want to be repaid", [])]
)
def test_semantic_search_keeps_to_its_tag(tmp_path, capsys, question, flags):
    if not flags:
        pytest.importorskip("transformers")
    (tmp_path / "texts.tsv").write_text(TEXTS)
    semantic_search.main([str(tmp_path / "texts.tsv"), question, "--tag", "billing", *flags])
    found = [line.split("  ")[1] for line in capsys.readouterr().out.splitlines()]
    assert found == ["We refund your money within a week.", "Invoices are sent by post."]


def test_colors_are_quantized(tmp_path, capsys):
    quantize_colors.main([str(tmp_path / "out.png"), "-k", "8"])
    assert float(re.search(r"error of ([\d.]+)", capsys.readouterr().out)[1]) < 15
    assert np.asarray(Image.open(tmp_path / "out.png").convert("RGB")).std() > 50


def test_routes_follow_the_roads(tmp_path, capsys):
    (tmp_path / "town.gr").write_text("p sp 5 4\na 1 2 3\na 2 3 4\na 1 3 9\na 3 4 1\n")
    road_routes.main([str(tmp_path / "town.gr"), "1", "4", "5"])
    assert capsys.readouterr().out == "4: length 8, by 1 2 3 4\n5: no route\n"


def test_a_forest_is_served():
    trained, rows = train_lightgbm(), make_table(20)[0].astype(np.float64)

    def post(text):
        connection = HTTPConnection("127.0.0.1", server.server_port)
        connection.request("POST", "/", text)
        response = connection.getresponse()
        return response.status, json.load(response)

    with serve_forest.make_server(trigon.Forest.from_model(trained.model), 0) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        status, answer = post(json.dumps(rows.tolist()).replace("NaN", "null"))
        refusal = post("[[1, 2]]")
        server.shutdown()
    assert status == 200
    np.testing.assert_allclose(np.ravel(answer), trained.predict(rows))
    assert refusal[0] == 400 and "6" in refusal[1]["error"]
