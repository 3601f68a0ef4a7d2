from codemoor.cli import main

main()
