"""``python -m fastfuzzy``"""

import sys

from fastfuzzy.cli import main

if __name__ == "__main__":
    sys.exit(main())
