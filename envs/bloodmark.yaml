# Written by scripts/write_envs.py from uv.lock.
channels:
- conda-forge
dependencies:
- python=3.11.17
- pip=25.3
- pip:
  - annotated-types==0.9.0
  - backports-zstd==1.9.0
  - biopython==1.89
  - certifi==2026.10.19.post1
  - charset-normalizer==3.5.3
  - cloudpickle==3.1.3
  - contourpy==1.3.3 ; python_full_version < '3.12'
  - contourpy==1.4.0 ; python_full_version >= '3.12'
  - cycler==0.12.1
  - et-xmlfile==2.0.0
  - fonttools==4.69.1
  - idna==3.22
  - imbalanced-learn==0.14.2
  - isal==1.9.1
  - jinja2==3.1.6
  - joblib==1.6.0
  - kiwisolver==1.5.1
  - llvmlite==0.50.0
  - markdown-it-py==4.4.0
  - markupsafe==3.0.4
  - matplotlib==3.11.2
  - mdurl==0.1.2
  - narwhals==2.31.0
  - numba==0.68.1
  - numpy==2.4.6 ; python_full_version < '3.12'
  - numpy==2.5.5 ; python_full_version >= '3.12'
  - openpyxl==3.1.5
  - packaging==25.0
  - pandas==3.1.2
  - pillow==13.0.0
  - pyarrow==27.0.0
  - pydantic==2.14.4
  - pydantic-core==2.50.5
  - pygments==2.21.1
  - pyparsing==3.3.4
  - python-dateutil==4.0.0
  - pyyaml==6.0.5
  - requests==2.34.2
  - rich==15.0.0
  - scikit-learn==1.9.1
  - scipy==1.17.1 ; python_full_version < '3.12'
  - scipy==1.18.1 ; python_full_version >= '3.12'
  - sklearn-compat==0.1.6
  - threadpoolctl==3.8.0
  - typing-extensions==4.16.0
  - typing-inspection==0.4.5
  - tzdata==2026.6
  - urllib3==2.8.1
  - xopen==2.1.0
  - zlib-ng==1.1.0 ; platform_machine == 'AMD64' or platform_machine == 'aarch64' or platform_machine == 'x86_64'
variables:
  BLOODMARK_PYTHON: python
  PYTHONNOUSERSITE: '1'
