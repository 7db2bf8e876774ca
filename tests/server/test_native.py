import httpx

import asrhmm

TEXT = "李明在北京大学学习。"


def test_text_endpoints_agree_with_the_library(server):
    with httpx.Client(base_url=server.http, timeout=120) as client:
        replies = {
            p: client.post(p, json={"text": TEXT}).json() for p in ("segment", "tag", "entities")
        }
        assert replies["segment"] == {"words": asrhmm.segment(TEXT)}
        assert replies["tag"] == {"words": [list(pair) for pair in asrhmm.tag(TEXT)]}
        assert replies["entities"]["entities"][0] == {
            "text": "李明",
            "type": "PER",
            "start": 0,
            "end": 2,
        }
        for body in (b"", b'{"text": 1}', b'{"text": "\\ud800"}', b"\xff"):
            assert client.post("segment", content=body).status_code == 400
