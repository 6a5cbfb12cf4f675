package weft.device.verbs;

import java.util.List;
import weft.device.Device;
import weft.device.DeviceException;
import weft.device.DeviceProvider;
import weft.device.Fault;
import weft.device.Finding;
import weft.device.Host;
import weft.device.Setting;
import weft.device.Settings;
import weft.linux.Linux;

/** The {@code verbs} device. */
public final class VerbsProvider implements DeviceProvider {
    static final String NAME = "verbs";

    /** Called by {@link java.util.ServiceLoader}. */
    public VerbsProvider() {}

    @Override
    public String name() {
        return NAME;
    }

    @Override
    public int rank() {
        return 20;
    }

    @Override
    public List<Setting<?>> settings() {
        return Tuning.SETTINGS;
    }

    @Override
    public List<Finding> diagnose(Settings settings) {
        return Linux.isSupported() ? Diagnosis.ofThisMachine().all() : List.of(Diagnosis.WRONG_PLATFORM);
    }

    @Override
    public Device open(Host host, Settings settings) throws DeviceException {
        Tuning tuning = Tuning.from(settings);
        Finding obstacle = Linux.isSupported() ? Diagnosis.ofThisMachine().firstObstacle() : Diagnosis.WRONG_PLATFORM;
        if (obstacle != null) {
            throw new DeviceException(Fault.UNAVAILABLE, obstacle.problem() + "; " + obstacle.fix());
        }
        return new VerbsDevice(host, tuning);
    }
}
