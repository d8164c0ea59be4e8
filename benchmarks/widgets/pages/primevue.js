import Aura from "@primeuix/themes/aura";
import AutoComplete from "primevue/autocomplete";
import Button from "primevue/button";
import Checkbox from "primevue/checkbox";
import PrimeVue from "primevue/config";
import DatePicker from "primevue/datepicker";
import InputMask from "primevue/inputmask";
import InputNumber from "primevue/inputnumber";
import InputText from "primevue/inputtext";
import MultiSelect from "primevue/multiselect";
import RadioButton from "primevue/radiobutton";
import Rating from "primevue/rating";
import Select from "primevue/select";
import Slider from "primevue/slider";
import ToggleSwitch from "primevue/toggleswitch";
import { createApp, reactive, ref } from "vue";
import * as shared from "./shared.js";

createApp({
  components: {
    ...{ AutoComplete, Checkbox, DatePicker, InputMask, InputNumber, InputText, MultiSelect },
    ...{ RadioButton, Rating, Slider, ToggleSwitch, PrimeButton: Button, PrimeSelect: Select },
  },
  setup() {
    const it = reactive({ multiple: [...shared.FIRST_EXTRAS], checkboxes: [], slider: 0 });
    const towns = ref([]);
    const search = async ({ query }) => (towns.value = await shared.findTowns(query));
    const submit = () =>
      shared.send({
        ...it,
        autocomplete: it.autocomplete?.value,
        date: shared.isoDay(it.date),
        calendar: shared.isoDay(it.calendar),
      });
    const keys = { optionLabel: "label", optionValue: "value", placeholder: "Select one" };
    return { ...shared, it, towns, search, submit, keys };
  },
  template: `<form @submit.prevent="submit" style="display: grid; gap: 1em; width: 24em">
    <div><label for="name">Full name</label><InputText id="name" v-model="it.text" fluid /></div>
    <div><label for="plants">Plants</label><InputNumber inputId="plants" v-model="it.number" :min="1" :max="20" fluid /></div>
    <div><label for="service">Service</label><PrimeSelect inputId="service" v-model="it.select" :options="SERVICES" v-bind="keys" fluid /></div>
    <div><label for="plot">Plot</label><PrimeSelect inputId="plot" v-model="it.long" :options="PLOTS" v-bind="keys" :virtualScrollerOptions="{ itemSize: 38 }" fluid /></div>
    <div><label for="extras">Extras</label><MultiSelect inputId="extras" v-model="it.multiple" :options="EXTRAS" v-bind="keys" fluid /></div>
    <div><label for="town">Town</label><AutoComplete inputId="town" v-model="it.autocomplete" :suggestions="towns" optionLabel="label" forceSelection @complete="search" fluid /></div>
    <fieldset><legend>Time</legend><div v-for="each in TIMES"><RadioButton v-model="it.radios" name="time" :inputId="each.value" :value="each.value" /><label :for="each.value">{{ each.label }}</label></div></fieldset>
    <fieldset><legend>Tools</legend><div v-for="each in TOOLS"><Checkbox v-model="it.checkboxes" name="tools" :inputId="each.value" :value="each.value" /><label :for="each.value">{{ each.label }}</label></div></fieldset>
    <div><label for="gate">Locked gate</label><ToggleSwitch inputId="gate" v-model="it.switch" /></div>
    <div><label>Urgency</label><Rating v-model="it.rating" /></div>
    <div><p id="hours">Hours</p><Slider v-model="it.slider" :max="10" ariaLabelledby="hours" /></div>
    <div><label for="first">First visit</label><DatePicker inputId="first" v-model="it.date" fluid /></div>
    <div><label for="last">Last visit</label><DatePicker inputId="last" v-model="it.calendar" :manualInput="false" showIcon fluid /></div>
    <div><label for="phone">Phone</label><InputMask id="phone" v-model="it.mask" mask="(999) 999-9999" fluid /></div>
    <PrimeButton type="submit" label="Book" />
  </form>`,
})
  .use(PrimeVue, { theme: { preset: Aura } })
  .mount("#app");
