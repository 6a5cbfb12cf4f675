package weft.device.sim.world;

import java.util.function.IntFunction;
import weft.device.Limits;

/**
 * How a machine's device behaves.
 *
 * @param hardware whether the device is an adapter, and not software
 * @param sharesMemory whether two such devices have frame rings between them
 * @param padsPrivateData whether private data is padded to fixed lengths, as on InfiniBand
 * @param acknowledgesSends whether the device promises that a completed send has arrived
 * @param limits the limits for a given queue depth
 */
public record DeviceModel(
        boolean hardware,
        boolean sharesMemory,
        boolean padsPrivateData,
        boolean acknowledgesSends,
        IntFunction<Limits> limits) {}
