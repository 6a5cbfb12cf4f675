package weft.fabric;

/**
 * A provider's limits. Going past one throws {@link IllegalArgumentException}.
 *
 * @param privateData the most bytes of private data, each way; may be 0
 * @param message the most bytes in one message or remote access
 */
public record FabricLimits(int privateData, int message) {}
