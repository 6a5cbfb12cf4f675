package weft.device;

/**
 * All that a peer needs to reach a queue pair. Software devices give the fields meanings of their own.
 *
 * @param gidHigh the first 8 bytes of the GID, big-endian
 * @param gidLow the last 8
 * @param lid the 16-bit local identifier
 * @param number the 24-bit queue pair number
 */
public record QueuePairAddress(long gidHigh, long gidLow, int lid, int number) {}
