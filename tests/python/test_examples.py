"""The examples, and the code in docs/python.md and the README."""

import re
import socket
from pathlib import Path

import numpy as np
import pytest
from PIL import Image


@pytest.mark.parametrize(
    "example", ["train_torch.py", "train_lightning.py", "train_jax.py", "train_tinygrad.py"]
)
def test_training_passes_80_percent(python, root, example):
    if not Path("/usr/share/datasets/fashion-mnist").is_dir():
        pytest.skip("needs Debian's dataset-fashion-mnist")
    done = python([root / "examples" / example], env={"OMP_NUM_THREADS": "1"})
    assert float(re.search(r"test accuracy: (\S+)", done.stdout)[1]) > 0.8


def test_fine_tuning_learns_and_keeps_packed_documents_apart(python, root):
    done = python(
        f"""
        import sys
        sys.path.append({str(root / "examples")!r})
        import finetune_gpt2, pinfeed.torch, torch, transformers

        torch.manual_seed(0)
        sizes = dict(vocab_size=384, n_embd=16, n_layer=1, n_head=2, initializer_range=0.3)
        model = transformers.GPT2LMHeadModel(transformers.GPT2Config(**sizes)).eval()
        model.save_pretrained("tiny")
        transformers.ByT5Tokenizer().save_pretrained("tiny")
        sys.argv[1:] = "--model tiny --steps 3".split()
        finetune_gpt2.main()

        rows = [torch.randint(384, (1, length)) for length in (5, 2, 9, 3, 7)]
        source = pinfeed.open(input_ids=pinfeed.Sequences(row[0] for row in rows), pack=16)
        packed = finetune_gpt2.evaluate(model, pinfeed.torch.DataLoader(source, 2, device="cpu"))
        alone = sum(model(row, labels=row).loss * (row.numel() - 1) for row in rows) / 21
        assert abs(packed - alone) < 1e-4, (packed, alone)
        """,
        env={"HF_HUB_OFFLINE": "1", "OMP_NUM_THREADS": "1"},
    )
    before, after = map(float, re.findall(r"loss \w+: (\S+)", done.stdout))
    assert after < before


def test_two_ranks_resumed_by_one_match_a_single_process(python, root):
    example = root / "examples" / "train_ddp.py"
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    torchrun = ["-m", "torch.distributed.run", "--nproc-per-node", 2]
    torchrun += ["--master-addr", "127.0.0.1", "--master-port", port]

    def weights(*arguments):
        done = python(list(arguments), env={"GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"})
        return np.array(re.search(r"weights: (.*)", done.stdout)[1].split(), float)

    halfway = weights(*torchrun, example, "--epochs", 2, "--checkpoint", "saved.pt")
    resumed = weights(example, "--epochs", 3, "--checkpoint", "saved.pt")
    np.testing.assert_allclose(resumed, weights(example, "--epochs", 3), atol=1e-5)
    assert np.abs(resumed - halfway).max() > 0.01


def test_the_manuals_code_runs(python, root, tmp_path):
    (tmp_path / "train" / "cat").mkdir(parents=True)
    Image.new("RGB", (30, 20)).save(tmp_path / "train" / "cat" / "0.jpg")
    pages = "docs/python.md", "docs/jax.md", "docs/targets.md", "docs/language.md", "README.md"
    text = "".join((root / page).read_text() for page in pages)
    blocks = re.findall(r"```python\n(.*?)```", text, re.S)
    assert len(blocks) > 5
    python("\n".join(blocks))
