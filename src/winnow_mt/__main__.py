from winnow_mt.cli import main

main()
