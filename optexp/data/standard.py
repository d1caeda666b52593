"""The standard datasets: MNIST is inside the package, the others download once from their makers."""

import os
from pathlib import Path

from optexp.support.errors import BadInput
from optexp.support.files import results_folder

RETRIES = 3
DOWNLOADS = {
    "fashion_mnist": (
        "https://raw.githubusercontent.com/zalandoresearch/fashion-mnist/master/data/fashion/",
        {
            "train-images-idx3-ubyte.gz": "md5:8d4fb7e6c68d591d4c3dfef9ec88bf0d",
            "train-labels-idx1-ubyte.gz": "md5:25c81989df183df01b3e8a0aad5dffbe",
            "t10k-images-idx3-ubyte.gz": "md5:bef4ecab320f06d8554ea6380940ec79",
            "t10k-labels-idx1-ubyte.gz": "md5:bb300cfdad3c16e7a12a480ee83cd310",
        },
    ),
    "cifar10": (
        "https://www.cs.toronto.edu/~kriz/",
        {"cifar-10-binary.tar.gz": "md5:c32a1d4ab5d03f1284b67883e8d87530"},
    ),
}
CLASS_NAMES = {
    "fashion_mnist": (
        *("T-shirt/top", "Trouser", "Pullover", "Dress", "Coat"),
        *("Sandal", "Shirt", "Sneaker", "Bag", "Ankle boot"),
    ),
    "cifar10": ("airplane", "automobile", "bird", "cat", "deer", "dog", "frog", "horse", "ship", "truck"),
}


def folder(name: str) -> Path:
    """Where a standard dataset is, once any file that is missing has been downloaded."""
    if name == "mnist":
        return Path(__file__).with_name("mnist")
    import pooch

    url, checksums = DOWNLOADS[name]
    target = Path(os.environ.get("OPTEXP_DATA") or results_folder() / "data") / name
    files = pooch.create(target, url, registry=dict(checksums), retry_if_failed=RETRIES)
    try:
        for file_name in checksums:
            if not (target / file_name).exists():  # a copy put here by hand may be packed differently
                files.fetch(file_name, progressbar=True)
    except (OSError, ValueError) as error:
        raise BadInput(
            f"{name} is not here, and downloading it failed ({type(error).__name__}).\n"
            f"Put {', '.join(checksums)} from {url} in {target}, or point data.path at a copy"
        ) from None
    return target
