package buildinfo

// Program is the binary's name, for the commands that results tell a reader to
// run. cli.Main sets it before anything else starts.
var Program = "stalemate"
