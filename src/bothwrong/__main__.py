from bothwrong.cli.app import main

main()
