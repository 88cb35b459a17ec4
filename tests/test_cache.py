import hashlib

import huggingface_hub
import pytest

from edgeleaf.models.backbones.pretrained import download
from edgeleaf_export import cache


@pytest.mark.parametrize("data", [b"", b"answers"])
def test_an_entry_is_made_once(tmp_path, data):
    assert cache.remember(tmp_path, "key", lambda: data) == cache.remember(tmp_path, "key", None) == data


def test_any_changed_or_lost_byte_is_noticed(tmp_path):
    cache.remember(tmp_path, "key", lambda: b"answers")
    (path,) = tmp_path.iterdir()
    whole = path.read_bytes()
    for at, byte in enumerate(whole):
        for damaged in whole[:at], whole[:at] + bytes([byte ^ 1]) + whole[at + 1 :]:
            path.write_bytes(damaged)
            assert cache.remember(tmp_path, "key", lambda: b"answers") == b"answers"
            assert path.read_bytes() == whole


@pytest.mark.parametrize(("folder", "key"), [("a", "other"), ("b", "key")])
def test_the_entry_of_another_key_is_not_believed(tmp_path, folder, key):
    cache.remember(tmp_path / folder, key, lambda: b"theirs")
    cache.remember(tmp_path / "a", "key", lambda: b"ours")
    cache.entry(tmp_path / folder, key).replace(cache.entry(tmp_path / "a", "key"))
    assert cache.remember(tmp_path / "a", "key", lambda: b"ours") == b"ours"


def test_a_change_in_the_source_changes_every_key(tmp_path, monkeypatch):
    (tmp_path / "maker").mkdir()
    (tmp_path / "maker/__init__.py").touch()
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(cache, "PACKAGES", ("maker",))
    monkeypatch.setattr(cache, "_code_version", cache._code_version.__wrapped__)
    before = cache.cache_key("key")
    assert cache.cache_key("key") == before
    (tmp_path / "maker/resizing.py").write_text("SIDE = 2")
    assert cache.cache_key("key") != before


def test_damaged_pretrained_weights_are_fetched_again(tmp_path, monkeypatch):
    blob = tmp_path / hashlib.sha256(b"weights").hexdigest()
    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *_, **__: str(blob))
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", lambda *_, **given: given["force_download"])
    blob.write_bytes(b"weights")
    assert download("some/model", "revision") == str(blob)
    blob.write_bytes(b"weighty")
    assert download("some/model", "revision") is True
