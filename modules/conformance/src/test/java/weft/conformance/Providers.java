package weft.conformance;

import weft.conformance.internal.ProviderUnderTest;
import weft.conformance.internal.Selection;

/** Gives tests in other packages a provider with its fixture. */
public final class Providers {
    private Providers() {}

    public static ProviderUnderTest named(String name) {
        return InstalledFixture.of(Selection.provider(name));
    }
}
