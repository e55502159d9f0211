from ipaddress import ip_address

import pytest

from integrations.web import addresses
from integrations.web.fetch import WebFailed, fetch, search
from tests.pages import ARTICLE, Site


@pytest.fixture
def site(monkeypatch, settings):
    with Site(monkeypatch, settings) as site:
        yield site


def test_only_public_addresses_pass():
    """Judged as numbers. Nothing connects to them."""
    inner = """127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 224.0.0.1 255.255.255.255
        ::1 :: fe80::1 fd00::1 ff02::1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::a00:1 2002:a00:1::1"""
    assert [each for each in inner.split() if addresses.is_public(ip_address(each))] == []
    assert all(addresses.is_public(ip_address(each)) for each in ("93.184.215.14", "2606:2800::1"))


def test_a_page_is_read_from_the_address_that_was_checked(site):
    page = fetch(site.url(f"/redirect?{site.url('/article')}"))
    assert (page.url, page.text) == (site.url("/article"), f"Prices\n{ARTICLE}")
    assert site.visits[-1] == "news.test/article"


def test_loopback_is_refused_after_dns_and_after_a_redirect(site, monkeypatch):
    with pytest.raises(WebFailed, match="not a public address"):
        fetch(site.url(f"/redirect?{site.url('/secret', 'inside.test')}"))
    monkeypatch.setattr(addresses, "is_public", site.is_public)
    with pytest.raises(WebFailed, match="not a public address"):
        fetch(site.url("/secret"))
    assert [each.partition("?")[0] for each in site.visits] == ["news.test/redirect"]


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("/redirect", "too many times"),
        ("/redirect?ftp://news.test/", "Only http"),
        ("/picture", "not a page"),
        ("/zipped", "compressed"),
    ],
)
def test_what_is_no_page_is_refused(site, path, cause):
    with pytest.raises(WebFailed, match=cause):
        fetch(site.url(path))


def test_size_and_time_are_capped(site, monkeypatch):
    monkeypatch.setattr("integrations.web.fetch.MAX_BYTES", 5000)
    assert len(fetch(site.url("/endless")).text) == 5000
    monkeypatch.setattr("integrations.web.fetch.SECONDS", 0.3)
    with pytest.raises(WebFailed, match="did not answer"):
        fetch(site.url("/slow"))


def test_both_are_inert_until_configured(site, settings):
    assert search("rivals")[0].text == "Rivals. Prices"
    settings.LORE_FETCH_URLS, settings.LORE_SEARXNG_URL = False, ""
    for tool in (fetch, search):
        with pytest.raises(WebFailed, match="switched off"):
            tool(site.url("/article"))
    assert len(site.visits) == 1
