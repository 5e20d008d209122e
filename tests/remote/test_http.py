import numpy as np
import pinfeed

ROWS = np.arange(40 * 256, dtype=np.int32).reshape(40, 256)


def read(url, field="x", **options):
    with pinfeed.DataLoader(url, 8, device="host", **options) as loader:
        return np.concatenate([np.array(batch[field]) for batch in loader])


def test_nginx_gives_the_rows(nginx):
    np.save(nginx.root / "a.npy", ROWS)
    assert (read(nginx.url("a.npy")) == ROWS).all()
    assert (read(nginx.https_url("*.npy")) == ROWS).all()
    assert nginx.sent > ROWS.nbytes


def test_mock(mock):
    np.save(mock.root / "a.npy", ROWS)
    mock.fail(503)
    assert (read(mock.url("a.npy")) == ROWS).all()
