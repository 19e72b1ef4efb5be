"""Running the functional trees of Debian's `weka` package."""

import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd

JAR = Path("/usr/share/java/weka.jar")


def installed() -> bool:
    return JAR.is_file() and shutil.which("java") is not None


def write_arff(X: np.ndarray, labels: np.ndarray, classes: list[str], path: Path) -> Path:
    header = ["@relation table", *(f"@attribute f{column} numeric" for column in range(X.shape[1]))]
    header += [f"@attribute label {{{','.join(classes)}}}", "@data", ""]
    path.write_text("\n".join(header))
    pd.DataFrame(X).assign(label=labels).to_csv(path, mode="a", header=False, index=False)
    return path


def functional_tree(*arguments: object) -> str:
    command = ["java", "-Xmx4g", "-cp", JAR, "weka.classifiers.trees.FT", *arguments]
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, check=True).stdout


def calls_in(output: str) -> np.ndarray:
    return np.array(re.findall(r"^ +\d+ +\d+:\S+ +\d+:(\S+)", output, re.MULTILINE))


def predict(
    X: np.ndarray, labels: np.ndarray, tested: np.ndarray, scratch: Path, *options: str
) -> np.ndarray:
    """Weka's calls for the `tested` rows, after training on the others."""
    classes, codes = np.unique(labels, return_inverse=True)
    names = [str(code) for code in range(len(classes))]  # Weka shortens long names in its output
    train = write_arff(X[~tested], codes[~tested], names, scratch / "train.arff")
    test = write_arff(X[tested], codes[tested], names, scratch / "test.arff")
    return classes[calls_in(functional_tree("-t", train, "-T", test, "-p", 0, *options)).astype(int)]


def fitting_seconds(X: np.ndarray, labels: np.ndarray, scratch: Path, *options: str) -> float:
    """By Weka's own clock, which leaves out starting Java and reading the file."""
    table = write_arff(X, labels, sorted(set(labels)), scratch / "train.arff")
    output = functional_tree("-t", table, "-no-cv", *options)
    return float(re.findall(r"Time taken to build model: ([\d.]+)", output)[0])
