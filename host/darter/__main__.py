from darter.cli import main

main()
