package weft.device.verbs;

import java.lang.foreign.Arena;
import java.lang.foreign.SymbolLookup;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;
import weft.device.Finding;
import weft.device.verbs.library.DeviceList;
import weft.device.verbs.library.SystemFiles;

/** Finds what keeps verbs from working on a machine, and the fix for each. */
final class VerbsDiagnosis {
    static final Finding WRONG_PLATFORM =
            new Finding(true, "verbs needs Linux on x86-64 or AArch64", "use the tcp device instead");

    private static final String ADAPTERS = "sys/class/infiniband/";
    private static final String VERBS_FILES = "sys/class/infiniband_verbs/";
    private static final long AMPLE_LOCKED_MEMORY = 1L << 30;
    private static final int GIDS_READ = 64;

    private final SystemFiles machine;
    private final Libraries libraries;

    /** Queries the native libraries. No generated class may be touched while a library is missing. */
    interface Libraries {
        /** The libraries of this machine. */
        Libraries INSTALLED = new Libraries() {
            @Override
            public boolean has(String library, String symbol) {
                try {
                    return SymbolLookup.libraryLookup(library, Arena.global())
                            .find(symbol)
                            .isPresent();
                } catch (IllegalArgumentException _) {
                    return false;
                }
            }

            @Override
            public List<String> adapters() {
                try (DeviceList list = new DeviceList()) {
                    return list.names();
                }
            }
        };

        boolean has(String library, String symbol);

        /** The adapters that libibverbs can use. */
        List<String> adapters();
    }

    VerbsDiagnosis(SystemFiles machine, Libraries libraries) {
        this.machine = machine;
        this.libraries = libraries;
    }

    static VerbsDiagnosis ofThisMachine() {
        return new VerbsDiagnosis(SystemFiles.THIS, Libraries.INSTALLED);
    }

    /** Returns the first finding that keeps the device from opening. Without adapters, no native code is loaded. */
    @Nullable
    Finding firstObstacle() {
        List<Finding> found = machine.list(ADAPTERS).isEmpty() ? List.of(noAdapter()) : installation();
        return found.stream().filter(Finding::fatal).findFirst().orElse(null);
    }

    List<Finding> all() {
        List<Finding> found = installation();
        if (!machine.list(ADAPTERS).isEmpty()) {
            checkPorts(found);
            checkLimits(found);
        }
        return found;
    }

    private List<Finding> installation() {
        List<Finding> found = new ArrayList<>();
        checkLibrary(found, "libibverbs.so.1", "_ibv_query_gid_table", "libibverbs1 ibverbs-providers", "libibverbs");
        checkLibrary(found, "librdmacm.so.1", "rdma_establish", "librdmacm1", "librdmacm");
        if (machine.list(ADAPTERS).isEmpty()) {
            found.add(noAdapter());
            return found;
        }
        checkKinds(found);
        checkFiles(found);
        if (found.stream().noneMatch(Finding::fatal) && libraries.adapters().isEmpty()) {
            found.add(new Finding(
                    true,
                    "libibverbs has no driver for " + String.join(", ", machine.list(ADAPTERS)),
                    "run 'apt install ibverbs-providers', or install the driver from the adapter's maker"));
        }
        return found;
    }

    /** The kernel calls EFA's kind of node "unspecified". */
    private void checkKinds(List<Finding> found) {
        List<String> all = machine.list(ADAPTERS);
        List<String> unsupported = all.stream()
                .filter(name -> machine.read(ADAPTERS + name + "/node_type").matches(".*(unspecified|usNIC).*"))
                .toList();
        for (String name : unsupported) {
            String kind = machine.read(ADAPTERS + name + "/node_type").contains("usNIC") ? "a usNIC" : "an EFA";
            found.add(new Finding(
                    unsupported.size() == all.size(),
                    name + " is " + kind
                            + " adapter, which is unsupported: it has no reliable connections and no connection manager",
                    "use the tcp device"));
        }
    }

    private static Finding noAdapter() {
        return new Finding(
                true,
                "this machine has no RDMA adapter",
                "load its driver, or make a software one with 'rdma link add rxe0 type rxe netdev INTERFACE'");
    }

    private void checkLibrary(List<Finding> found, String library, String newestSymbol, String debian, String fedora) {
        if (!libraries.has(library, newestSymbol)) {
            found.add(new Finding(
                    true,
                    library + " is missing, or older than rdma-core 32",
                    "run 'apt install " + debian + "' or 'dnf install " + fedora + "'"));
        }
    }

    private void checkFiles(List<Finding> found) {
        List<String> files = machine.list(VERBS_FILES).stream()
                .filter(name -> name.startsWith("uverbs"))
                .toList();
        if (files.isEmpty()) {
            found.add(new Finding(true, "the kernel offers no adapter to programs", "run 'modprobe ib_uverbs'"));
        }
        boolean noneUsable = files.stream().noneMatch(name -> machine.mayOpen("dev/infiniband/" + name));
        files.forEach(name -> checkFile(found, name, "ib_uverbs", noneUsable));
        checkFile(found, "rdma_cm", "rdma_ucm", true);
    }

    private void checkFile(List<Finding> found, String name, String module, boolean fatal) {
        String file = "dev/infiniband/" + name;
        if (!machine.mayOpen(file)) {
            boolean exists = machine.has(file);
            String onHost = exists
                    ? "run 'chmod a+rw /" + file + "', or install rdma-core's udev rules"
                    : "run 'modprobe " + module + "'";
            found.add(new Finding(
                    fatal,
                    "/" + file + (exists ? " may not be opened by this process" : " does not exist"),
                    machine.isContainer() ? "start the container with --device /" + file : onHost));
        }
    }

    private void checkPorts(List<Finding> found) {
        List<Finding> troubles = new ArrayList<>();
        int ports = 0;
        for (String adapter : machine.list(ADAPTERS)) {
            for (String port : machine.list(ADAPTERS + adapter + "/ports")) {
                checkPort(troubles, "port " + port + " of " + adapter, ADAPTERS + adapter + "/ports/" + port + "/");
                ports++;
            }
        }
        boolean fatal = troubles.size() == ports;
        troubles.forEach(trouble -> found.add(new Finding(fatal, trouble.problem(), trouble.fix())));
    }

    private void checkPort(List<Finding> found, String name, String directory) {
        String state = machine.read(directory + "state");
        boolean ethernet = machine.read(directory + "link_layer").equals("Ethernet");
        String known = machine.read(directory + "gid_attrs/ndevs/0");
        String link = known.isEmpty() ? "INTERFACE" : known;
        if (!ethernet && (state.endsWith("INIT") || state.endsWith("ARMED"))) {
            found.add(
                    new Finding(false, name + " waits for a subnet manager", "run 'opensm' on one host of the fabric"));
        } else if (!state.endsWith("ACTIVE")) {
            String raise = ethernet ? ", and run 'ip link set " + link + " up'" : "";
            found.add(new Finding(false, name + " is down", "check the cable and the switch" + raise));
        } else if (ethernet
                && machine.read(directory + "gid_attrs/types/0").contains("RoCE")
                && !hasAddress(directory)) {
            found.add(new Finding(
                    false,
                    name + " has no GID for an IP address",
                    machine.isContainer()
                            ? "start the container with --network host, or give it an interface of the adapter"
                            : "run 'ip address add ADDRESS/PREFIX dev " + link + "'"));
        }
    }

    private boolean hasAddress(String port) {
        for (int index = 0; index < GIDS_READ; index++) {
            String gid = machine.read(port + "gids/" + index);
            if (!gid.startsWith("fe80") && !gid.matches("[0:]*")) {
                return true;
            }
        }
        return false;
    }

    private void checkLimits(List<Finding> found) {
        OptionalLong locked = machine.lockedMemoryLimit();
        if (locked.isPresent() && locked.getAsLong() < AMPLE_LOCKED_MEMORY) {
            found.add(new Finding(
                    locked.getAsLong() == 0,
                    "this process may lock only " + locked.getAsLong() / 1024
                            + " KiB of memory, and every connection locks its buffers",
                    machine.lockedMemoryFix()));
        }
        for (String file : machine.controlGroupFiles()) {
            machine.read(file)
                    .lines()
                    .filter(line -> line.matches(".*=\\d.*"))
                    .forEach(line -> found.add(new Finding(
                            false,
                            "a control group limits RDMA objects: " + line,
                            "if they run out, write '" + line.replaceAll("=\\d+", "=max") + "' to /" + file)));
        }
    }
}
