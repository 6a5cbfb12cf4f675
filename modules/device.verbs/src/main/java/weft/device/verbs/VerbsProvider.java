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
import weft.device.verbs.adapter.VerbsSettings;
import weft.device.verbs.library.SystemFiles;
import weft.linux.Linux;

/** The {@code verbs} device. */
public final class VerbsProvider implements DeviceProvider {
    static final String NAME = "verbs";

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
        return VerbsSettings.SETTINGS;
    }

    @Override
    public List<Finding> diagnose(Settings settings) {
        return Linux.isSupported() ? VerbsDiagnosis.ofThisMachine().all() : List.of(VerbsDiagnosis.WRONG_PLATFORM);
    }

    @Override
    public Device open(Host host, Settings settings) throws DeviceException {
        VerbsSettings verbsSettings = VerbsSettings.from(settings);
        Finding obstacle =
                Linux.isSupported() ? VerbsDiagnosis.ofThisMachine().firstObstacle() : VerbsDiagnosis.WRONG_PLATFORM;
        if (obstacle != null) {
            throw new DeviceException(Fault.UNAVAILABLE, obstacle.problem() + "; " + obstacle.fix());
        }
        return new VerbsDevice(host, verbsSettings, SystemFiles.THIS);
    }
}
