from fewtrees.cli import main

main()
