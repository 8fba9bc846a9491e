from junkd.daemon.commands import main

main()
