import re
import subprocess


def compiled(tables, folder):
    """The printed text, once the tables have been set with nothing in the margin, in one column and in two."""
    for columns in ("onecolumn", "twocolumn"):
        body = "\\clearpage\n".join(tables)
        source = (
            f"\\documentclass[{columns}]{{article}}\\usepackage{{booktabs}}\\begin{{document}}\n{body}\\end{{document}}"
        )
        (folder / "paper.tex").write_text(source, encoding="ascii")
        command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper"]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout
        assert re.findall(r"Overfull.*|Float too large.*", done.stdout) == []
        labels = re.findall(r"\\label\{(.*?)\}", source)
        assert len(labels) == len(set(labels))
    return subprocess.check_output(["pdftotext", "paper.pdf", "-"], cwd=folder, text=True)
