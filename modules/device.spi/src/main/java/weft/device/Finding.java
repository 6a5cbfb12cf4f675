package weft.device;

/**
 * Something wrong with a device on this machine.
 *
 * @param fatal whether the device cannot be used at all
 * @param problem what was seen
 * @param fix the command or change that mends it
 */
public record Finding(boolean fatal, String problem, String fix) {}
