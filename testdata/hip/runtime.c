// Stands in for HIP's runtime library. It only counts launches.
int launches;

int hipLaunchKernel(void) { return ++launches, 0; }
int __hipPushCallConfiguration(void) { return 0; }
int __hipPopCallConfiguration(void) { return 0; }
void *__hipRegisterFatBinary(void) { return 0; }
void __hipUnregisterFatBinary(void) {}
void __hipRegisterFunction(void) {}
void __hipRegisterVar(void) {}
void __hipRegisterManagedVar(void) {}
void __hipRegisterSurface(void) {}
void __hipRegisterTexture(void) {}
