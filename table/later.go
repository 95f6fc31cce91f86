package table

var openWorkbook, openParquet, openNpy, openJSON = refuse("not supported yet"), refuse("not supported yet"), refuse("not supported yet"), refuse("not supported yet")

func startsAsJSON(string) bool { return false }
