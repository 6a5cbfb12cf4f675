package weft.conformance;

class FabricTest extends FabricConformance {}
