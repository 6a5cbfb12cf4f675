package weft.device.verbs;

import java.lang.foreign.Arena;
import java.lang.foreign.SymbolLookup;
import java.util.List;

/** What the native libraries have to say. Nothing generated may be touched while one is missing. */
interface Libraries {
    /** The system's own. */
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
