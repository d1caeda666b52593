"""The YAML files to choose from, as `optexp train --help` lists them."""

from optexp.config.choices import LAYER_GROUPS, TOP_GROUPS, choices


def choices_help() -> str:
    groups = {"layerN=": "layer"} | {f"layerN/{name}=": f"layer/{name}" for name in LAYER_GROUPS}
    groups |= {f"{name}=": name for name in TOP_GROUPS}
    lines = [f"{key:<19}{', '.join(choices(group))}" for key, group in groups.items()]
    return (
        "\b\n" + "\n".join(lines) + "\n\nN is 1 to 8, and layerN=none removes a layer. `layers` stands for every "
        "layer, and `optical` for every optical one. "
        "A slash picks a file and a dot sets a value (layer2.slm.bits=4); --cfg job lists them all."
    )
