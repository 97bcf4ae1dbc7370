import sys

from winnow_mt.gpu_check.runner import main

sys.exit(main(sys.argv[1:]))
